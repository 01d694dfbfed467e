/* task_command.c needs nothing of Slurm's, so that it can be tested alone. */
#ifndef TASK_COMMAND_H
#define TASK_COMMAND_H

#include <stdbool.h>

/* For a child that ends straight afterwards. It frees nothing, and may exit instead of returning false. */
__attribute__((visibility("hidden"))) bool task_command_allows_pipe(char **argv, bool task_is_one_rank);

#endif

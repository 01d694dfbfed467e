/* task_command.c needs nothing of Slurm's, so that it can be tested alone. */
#ifndef TASK_COMMAND_H
#define TASK_COMMAND_H

#include <stdbool.h>

__attribute__((visibility("hidden"))) bool task_command_allows_pipe(int argc, char **argv);

#endif

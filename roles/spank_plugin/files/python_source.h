/* python_source.c is for a child that ends straight afterwards. It blanks out parts of the source, and may exit. */
#ifndef PYTHON_SOURCE_H
#define PYTHON_SOURCE_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

bool python_starts_programs_at_once(char *source);
bool python_spawns_its_ranks(const char *source);
/* What a job script asks Python for: a version, a path or a free port. */
bool python_only_looks_up(char *source);

#pragma GCC visibility pop

#endif

/* Which function a live frame of the calling thread runs, and its variables. */
#ifndef MEMPROF_NAMES_PYTHON_FUNCTIONS_H
#define MEMPROF_NAMES_PYTHON_FUNCTIONS_H

#include "base/compiler.h"

/* Whether it runs the function of this name, from a file whose path ends in `file`. */
bool python_frame_runs(const void *frame, const char *function, const char *file);

/* Whether its code is a module's that the import system has just read from a file, and so is run only once.
 */
bool python_frame_runs_once(const void *frame);

/* The value of one of a frame's variables, or NULL. It stays alive for as long as the variable has it. */
void *python_local(const void *frame, const char *name);

#endif

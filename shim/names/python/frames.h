/* The calling thread's Python frames. Only a thread itself changes its frames, so none of this needs the GIL.
 */
#ifndef MEMPROF_NAMES_PYTHON_FRAMES_H
#define MEMPROF_NAMES_PYTHON_FRAMES_H

#include "names/python/layout.h"
#include "stack/calls.h"

/* Call once, when the layout has been chosen. */
void python_frames_start(void);

/* Whether that has happened. */
bool python_is_known(void);

/* Supplies them to stacks. */
extern const struct interpreter python_interpreter;

/* The innermost frame that runs Python code, and the next one outwards; NULL at the end. */
const void *python_first_frame(void);
const void *python_next_frame(const void *frame);

/* Whether a frame runs the function of this name, from a file whose path ends in `file`. */
bool python_frame_is(const void *frame, const char *function, const char *file);

/* The value of one of a frame's variables, or NULL. It stays alive for as long as the variable has it. */
void *python_local(const void *frame, const char *name);

#endif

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

/* Names a function, and knows which code objects were seen to be it. Any thread may use it. */
struct python_search {
    const char *function;
    const char *file; /* the end of its path */
    uint64_t answers[256];
};

/* The innermost frame that runs that function, or the next one outside `after`; NULL if there is none. */
const void *python_find_frame(struct python_search *search, const void *after);

#endif

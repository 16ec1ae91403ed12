/* Reading strings without the GIL. They never change, and a frame keeps them alive. */
#ifndef MEMPROF_NAMES_PYTHON_OBJECTS_H
#define MEMPROF_NAMES_PYTHON_OBJECTS_H

#include "names/python/layout.h"

/* Copies a str as UTF-8, cut to fit. Anything else gives "?". */
void python_copy_text(const void *text, char *out, size_t size);

/* Whether a str is this ASCII text, or ends in it. */
bool python_text_is(const void *text, const char *ascii);
bool python_text_ends_in(const void *text, const char *ascii);

#endif

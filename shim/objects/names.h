/* The names of objects, kernels and labels. The caller holds the lock of objects. */
#ifndef MEMPROF_OBJECTS_NAMES_H
#define MEMPROF_OBJECTS_NAMES_H

#include "base/compiler.h"

void names_start(void);

/* Interns a name. For none, or past a limit on new names, returns 0. */
uint32_t limited_name(const char *name);

#endif

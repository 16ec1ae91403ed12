/* The toy API, as its vendor would publish it. */
#ifndef MEMPROF_TOY_API_H
#define MEMPROF_TOY_API_H

#include <stddef.h>

const char *toyDeviceName(void);
void *toyAllocate(size_t bytes);
void toyFree(void *memory);
void toyLaunch(const char *kernel, void *argument);

#endif

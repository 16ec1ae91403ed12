/* A device API that is as small as one can be, and the example of how to add one. */
#ifndef MEMPROF_TOY_APIS_TOY_TOY_H
#define MEMPROF_TOY_APIS_TOY_TOY_H

#include "intercept/api.h"

/* The API itself. It has one device. */
#pragma GCC visibility push(default)
const char *toyDeviceName(void);
void *toyAllocate(size_t bytes);
void toyFree(void *memory);
void toyLaunch(const char *kernel, void *argument);
#pragma GCC visibility pop

/* The parts of the descriptor. */
extern const struct hook_table toy_exports;
const char *toy_survey(device_visitor *visit, void *context);

void toy_describe(const char *name, struct device_facts *facts);

#endif

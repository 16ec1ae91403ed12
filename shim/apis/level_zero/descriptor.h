/* The parts of the descriptor. */
#ifndef MEMPROF_APIS_LEVEL_ZERO_DESCRIPTOR_H
#define MEMPROF_APIS_LEVEL_ZERO_DESCRIPTOR_H

#include "apis/level_zero/api.h"
#include "intercept/api.h"

#define ZERO_LIBRARIES TEXTS("libze_loader*")

extern struct entry_table zero_entries;
extern struct api_library zero_library;
extern const struct workload zero_workload;
const char *zero_survey(device_visitor *visit, void *context);

/* NULL unless the code says that an allocation was too large. */
const char *zero_error_name(int error);

/* `find` gives a function of the loader by its name, or one that fails. Leaves the index 0. */
struct zero_device zero_describe(void *(*find)(const char *name), uint64_t device,
                                 struct device_facts *facts);

#endif

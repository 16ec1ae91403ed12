/* The parts of the descriptor. */
#ifndef MEMPROF_APIS_HIP_DESCRIPTOR_H
#define MEMPROF_APIS_HIP_DESCRIPTOR_H

#include "apis/hip/api.h"
#include "intercept/api.h"
#include "ledger/ordinals.h"

#define HIP_LIBRARIES TEXTS("libamdhip64*")

extern struct entry_table hip_entries;
extern struct api_library hip_library;
extern const struct workload hip_workload;
const char *hip_survey(device_visitor *visit, void *context);

/* NULL unless the code says that an allocation was too large. */
const char *hip_error_name(int error);

/* `find` gives a function of the runtime by its name, or one that fails. */
struct ordinal_calls hip_ordinal_calls(void *(*find)(const char *name));

#endif

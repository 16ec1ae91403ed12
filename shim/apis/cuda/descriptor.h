/* The parts of the descriptor. */
#ifndef MEMPROF_APIS_CUDA_DESCRIPTOR_H
#define MEMPROF_APIS_CUDA_DESCRIPTOR_H

#include "apis/cuda/api.h"
#include "intercept/api.h"
#include "ledger/ordinals.h"

#define CUDA_LIBRARIES TEXTS("libcuda.so*", "libcuda-*")

extern struct entry_table cuda_entries;
extern struct api_library cuda_library;
extern const struct workload cuda_workload;
const char *cuda_survey(device_visitor *visit, void *context);

/* NULL unless the code says that an allocation was too large. */
const char *cuda_error_name(int error);

/* `find` gives a function of the driver by its name, or one that fails. */
struct ordinal_calls cuda_ordinal_calls(void *(*find)(const char *name));

#endif

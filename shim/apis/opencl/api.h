/* The OpenCL headers, with every version's functions declared. */
#ifndef MEMPROF_APIS_OPENCL_API_H
#define MEMPROF_APIS_OPENCL_API_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS

/* Our wrappers are these very functions, so they are declared visible. */
#pragma GCC visibility push(default)
#include <CL/cl_icd.h>
#pragma GCC visibility pop

#include "intercept/api.h"

/* The parts of the descriptor. */
extern const struct hook_table opencl_exports;
extern const struct layer_offer opencl_layer;
extern const struct workload opencl_workload;
const char *opencl_survey(device_visitor *visit, void *context);

/* NULL unless the code says that an allocation was too large. */
const char *opencl_error_name(int error);

typedef void device_id_visitor(cl_device_id id, const struct device_facts *facts, void *context);

/* Visits every device of every platform. Their index runs on across the platforms. */
void opencl_each_device(const cl_icd_dispatch *api, device_id_visitor *visit, void *context);

void opencl_describe(const cl_icd_dispatch *api, cl_device_id id, struct device_facts *facts);

#endif

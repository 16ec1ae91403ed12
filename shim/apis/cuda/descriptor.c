#include "apis/cuda/descriptor.h"

const struct api cuda_api = {
    .name = "cuda",
    .title = "CUDA",
    .libraries = TEXTS("libcuda.so*", "libcudart.so*"),
    .driver_files = TEXTS("libcuda.so*", "libnvidia-*"),
    .first_format = 2,
    .entries = IN_SHIM(&cuda_entries),
    /* A host function's data is all that the driver is given to keep, and our hooks leave that call alone. */
    .calls_that_keep_nothing = TEXTS("cu*"),
    .settings = TEXTS("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "NVIDIA_VISIBLE_DEVICES"),
    .error_name = cuda_error_name,
    .survey = IN_TOOLS(cuda_survey),
    .workload = IN_TOOLS(&cuda_workload),
};

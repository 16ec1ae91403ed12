#include "apis/hip/descriptor.h"

const struct api hip_api = {
    .name = "hip",
    .title = "HIP",
    .libraries = HIP_LIBRARIES,
    .driver_files = TEXTS("libamdhip64*", "libamd_comgr*", "libhsa-runtime*"),
    .first_format = 2,
    .entries = IN_SHIM(&hip_entries),
    .calls_that_keep_nothing = TEXTS("hip*"),
    .settings =
        TEXTS("HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"),
    .error_name = hip_error_name,
    .survey = IN_TOOLS(hip_survey),
    .workload = IN_TOOLS(&hip_workload),
};

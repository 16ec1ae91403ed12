#include "apis/opencl/api.h"

const struct api opencl_api = {
    .name = "opencl",
    .title = "OpenCL",
    .libraries = TEXTS("libOpenCL.so*"),
    .driver_files = TEXTS("libOpenCL.so*", "libpocl*", "libamdocl*", "libigdrcl*", "libigdgmm*",
                          "libintelocl*", "libcommon_clang*", "libnvidia-opencl*", "libOpenCL-*"),
    .driver_symbols = TEXTS("clIcdGetPlatformIDsKHR", "clInitLayer", "clInitLayerWithProperties"),
    .exports = IN_SHIM(&opencl_exports),
    .layer = IN_SHIM(&opencl_layer),
    /* The scan knows of host pointers, and we ourselves keep each callback's data. */
    .calls_that_keep_nothing = TEXTS("cl*"),
    .globals_keep_nothing = true,
    .workload = IN_TOOLS(&opencl_workload),
    .settings = TEXTS("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "OCL_ICD_PLATFORM_SORT",
                      "OCL_ICD_DEFAULT_PLATFORM", "POCL_DEVICES", "RUSTICL_ENABLE", "CUDA_VISIBLE_DEVICES",
                      "CUDA_DEVICE_ORDER", "GPU_DEVICE_ORDINAL", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"),
    .error_name = opencl_error_name,
    .survey = IN_TOOLS(opencl_survey),
};

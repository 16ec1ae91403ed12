#include "apis/opencl/api.h"

const struct api opencl_api = {
    .name = "opencl",
    .title = "OpenCL",
    .libraries = TEXTS("libOpenCL.so*"),
    .driver_files = TEXTS("libOpenCL.so*", "libpocl*", "libamdocl*", "libigdrcl*", "libigdgmm*",
                          "libintelocl*", "libnvidia-opencl*", "libOpenCL-*"),
    .driver_symbols = TEXTS("clIcdGetPlatformIDsKHR", "clInitLayer", "clInitLayerWithProperties"),
    .exports = IN_SHIM(&opencl_exports),
    .layer = IN_SHIM(&opencl_layer),
    .compiling_calls = TEXTS("clBuildProgram", "clCompileProgram", "clLinkProgram", "clGetProgramInfo",
                             "clGetKernelWorkGroupInfo"),
    .settings = TEXTS("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "OCL_ICD_PLATFORM_SORT",
                      "OCL_ICD_DEFAULT_PLATFORM", "POCL_DEVICES", "RUSTICL_ENABLE", "CUDA_VISIBLE_DEVICES",
                      "CUDA_DEVICE_ORDER", "GPU_DEVICE_ORDINAL", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"),
    .error_name = opencl_error_name,
    .survey = IN_TOOLS(opencl_survey),
};

/* OpenCL's part of `memprof devices`. It is linked into the tools, not the shim. */
#include "opencl/api.h"

#include <dlfcn.h>

struct listing {
    device_visitor *visit;
    void *context;
    bool any;
};

static void pass_on(cl_device_id id, const struct device_facts *facts, void *context)
{
    struct listing *listing = context;

    (void)id;
    listing->any = true;
    listing->visit(facts, listing->context);
}

static const char *run_survey(device_visitor *visit, void *context)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    struct listing listing = {visit, context, false};

    if (!loader)
        return "no loader (libOpenCL.so.1); install ocl-icd-libopencl1";

    cl_icd_dispatch api = {.clGetPlatformIDs = dlsym(loader, "clGetPlatformIDs"),
                           .clGetDeviceIDs = dlsym(loader, "clGetDeviceIDs"),
                           .clGetDeviceInfo = dlsym(loader, "clGetDeviceInfo")};
    if (api.clGetPlatformIDs && api.clGetDeviceIDs && api.clGetDeviceInfo)
        opencl_each_device(&api, pass_on, &listing);
    return listing.any
               ? NULL
               : "no driver with a device; install your GPU's OpenCL driver, or pocl-opencl-icd for the CPU";
}

const struct device_survey opencl_survey = {
    "opencl",
    (const char *const[]){"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH",
                          "OCL_ICD_PLATFORM_SORT", "OCL_ICD_DEFAULT_PLATFORM", "POCL_DEVICES",
                          "RUSTICL_ENABLE", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "GPU_DEVICE_ORDINAL",
                          "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK", NULL},
    run_survey,
};

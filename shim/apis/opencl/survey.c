/* OpenCL's part of `memprof devices`. It is linked into the tools, not the shim. */
#include "apis/opencl/api.h"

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

const char *opencl_survey(device_visitor *visit, void *context)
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

#include "intercept/api.h"

const struct api hip_api = {
    .name = "hip",
    .title = "HIP",
    .libraries = TEXTS("libamdhip64*"),
    .driver_files = TEXTS("libamdhip64*", "libamd_comgr*", "libhsa-runtime*"),
    .unwatched = true,
};

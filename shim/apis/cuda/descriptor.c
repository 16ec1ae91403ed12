#include "intercept/api.h"

const struct api cuda_api = {
    .name = "cuda",
    .title = "CUDA",
    .libraries = TEXTS("libcuda.so*", "libcudart.so*"),
    .driver_files = TEXTS("libcuda.so*", "libnvidia-*"),
    .unwatched = true,
};

#include "intercept/api.h"

const struct api opengl_api = {
    .name = "opengl",
    .title = "OpenGL",
    /* The parts that are loaded when it is used, not the stubs that programs merely link. */
    .libraries = TEXTS("libGLX_*", "libEGL_*", "libOSMesa*", "libgallium*", "libglapi*"),
    .driver_files = TEXTS("libGL.so*", "libGLX*", "libEGL*", "libGLES*", "libOpenGL.so*", "libGLdispatch*",
                          "libglapi*", "libgallium*", "libgbm.so*", "libdrm*", "libOSMesa*", "libmali*"),
    .driver_symbols = TEXTS("__driDriverGetExtensions_swrast"),
    .driver_suffixes = TEXTS("_dri.so", "_drv_video.so"),
    .unwatched = true,
};

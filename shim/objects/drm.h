/* The kernel's own account of this process's GPU use, from /proc/self/fdinfo. It goes with the
 * driver's descriptors, so it is read during the run. */
#ifndef MEMPROF_OBJECTS_DRM_H
#define MEMPROF_OBJECTS_DRM_H

#include "base/compiler.h"

void drm_start(void);

/* Reads every DRM descriptor, if a device is open and `urgent` or some time has passed, unless another thread
 * is doing so. That is slow, so until the exit hold none of the ranked locks. */
void drm_sample(bool urgent);

/* One sample is drm_begin_sample, then drm_read for each descriptor's text, which it cuts up. */
void drm_begin_sample(void);
void drm_read(char *text, uint64_t now);

#endif

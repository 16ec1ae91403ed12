/* What the tools know of the APIs, all from their descriptors. */
#ifndef MEMPROF_MODEL_APIS_H
#define MEMPROF_MODEL_APIS_H

#include "apis/list.h"

/* "OpenCL" for "opencl". A name that is no API's is its own title. */
const char *api_title(const char *name);

/* The device APIs that a profile of this format has: "OpenCL or Vulkan". */
const char *watched_apis_text(unsigned format);

/* Whether a module is the loader of one of those. */
bool is_watched_loader(const char *path, unsigned format);

bool api_is_new_since_format_1(const char *api);

/* The name of an API's code for a failed allocation, or NULL. */
const char *api_error_name(const char *api, int error);

#endif

/* The descriptors of all APIs, for the shim and the tools. */
#ifndef MEMPROF_APIS_LIST_H
#define MEMPROF_APIS_LIST_H

#include "intercept/api.h"

#define API(name) API_##name,
enum {
#include "apis/list.def"
    API_COUNT
};
#undef API

/* Ends in NULL. */
extern const struct api *const apis[API_COUNT + 1];

#endif

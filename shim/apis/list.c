#include "apis/list.h"

#define API(name) extern const struct api name##_api;
#include "apis/list.def"
#undef API

#define API(name) &name##_api,
const struct api *const apis[API_COUNT + 1] = {
#include "apis/list.def"
};

#include "apis/host/host.h"
#include "intercept/api.h"

const struct api host_api = {.name = "host", .title = "host", .start = IN_SHIM(host_start)};

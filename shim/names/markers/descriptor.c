#include "names/markers/markers.h"
#include "names/source.h"

const struct name_source markers_source = {.forked = marked_pools_forget};

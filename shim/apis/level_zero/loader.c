#include "apis/level_zero/level_zero.h"
#include "intercept/entries.h"

struct runtime zero_runtime = {"level_zero", "Level Zero", zero_error_name};
struct api_library zero_library = {ZERO_LIBRARIES};

void *zero_function(const char *name)
{
    return real_function(&zero_library, name);
}

#include "base/assert.h"

#include "base/log.h"

#include <stdlib.h>

void assertion_failed(const char *condition, const char *file, int line)
{
    log_line("%s:%d: assertion failed: %s", file, line, condition);
    abort();
}

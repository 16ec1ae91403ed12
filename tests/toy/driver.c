/* The toy API's driver. Its device memory is the host's. */
#include "api.h"

#include <stdlib.h>

const char *toyDeviceName(void)
{
    return "Toy GPU";
}

void *toyAllocate(size_t bytes)
{
    return calloc(bytes, 1);
}

void toyFree(void *memory)
{
    free(memory);
}

void toyLaunch(const char *kernel, void *argument)
{
    (void)kernel;
    ++*(char *)argument;
}

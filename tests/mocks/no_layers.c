/* Preloaded, hides OPENCL_LAYERS from the real loader, which then behaves like one that has
 * no layers, as NVIDIA's has none. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *getenv(const char *name)
{
    size_t length = strlen(name);

    for (char **entry = environ; entry && *entry && strcmp(name, "OPENCL_LAYERS") != 0; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

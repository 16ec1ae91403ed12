/* Launches `scale` 5 times on the middle of 1 MiB, which it then frees. Meanwhile lose_buffer leaks 3,000
 * bytes. */
#include "api.h"

#include <dlfcn.h>

#ifdef USE_DLOPEN
#define TOY(name) ((__typeof__(&name))dlsym(dlopen("libtoy.so", RTLD_NOW), #name))
#else
#define TOY(name) name
#endif

static void lose_buffer(void)
{
    TOY(toyAllocate)(3000);
}

int main(void)
{
    char *data = TOY(toyAllocate)(1 << 20);

    lose_buffer();
    for (int i = 0; i < 5; i++)
        TOY(toyLaunch)("scale", data + 5000);
    TOY(toyFree)(data);
    return 0;
}

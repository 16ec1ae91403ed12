#include "apis/toy/toy.h"

#include <dlfcn.h>

const char *toy_survey(device_visitor *visit, void *context)
{
    void *library = dlopen("libtoy.so", RTLD_NOW);
    __typeof__(&toyDeviceName) device_name = library ? dlsym(library, "toyDeviceName") : NULL;
    struct device_facts facts;

    if (!device_name)
        return "no driver (libtoy.so)";
    toy_describe(device_name(), &facts);
    visit(&facts, context);
    return NULL;
}

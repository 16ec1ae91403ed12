#include "names/python/codes.h"

#include "names/python/api.h"

struct python_codes python_codes;

static void (*own_dealloc)(void *code);

static void count_and_free(void *code)
{
    ADD_SHARED(python_codes.freed, 1);
    ADD_SHARED(*python_generation_of(code), 1);
    own_dealloc(code);
}

void python_codes_watch(void)
{
    uintptr_t *dealloc = python_type_field(python.PyCode_Type, TYPE_DEALLOC);

    own_dealloc = (void (*)(void *)) * dealloc;
    PUBLISH(*dealloc, (uintptr_t)count_and_free);
}

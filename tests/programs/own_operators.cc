// A plugin with its own operator new, for a C program to load.
#include <cstdlib>
#include <new>

static int calls;

__attribute__((noinline)) void *operator new(std::size_t size)
{
    calls++;
    return std::malloc(size);
}

extern "C" int calls_of_own_new()
{
    static void *volatile block;

    calls = 0;
    block = operator new(8);
    return block ? calls : 0;
}

/* A program with an allocator of its own linked in. */
#include "testing.h"

static _Alignas(16) char heap[1 << 22];
static size_t used;

void *malloc(size_t size)
{
    used += (size + 15) / 16 * 16 + 16;
    return used < sizeof heap ? heap + used - (size + 15) / 16 * 16 : NULL;
}

void *calloc(size_t count, size_t size)
{
    void *(*volatile allocate)(size_t) = malloc;
    return allocate(count * size);
}

void *realloc(void *old, size_t size)
{
    void *block = malloc(size);
    return old && block ? memmove(block, old, size) : block;
}

void free(void *block)
{
    KEEP(block);
}

int main(void)
{
    (void)arguments;
    return puts("ok") < 0;
}

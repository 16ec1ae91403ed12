#include "objects/kernels.h"

#include "account/ops.h"
#include "base/map.h"
#include "base/text.h"
#include "ledger/store.h"
#include "objects/names.h"

#include <stdlib.h>

static struct map ops;

void kernel_ops_start(void)
{
    ops = (struct map){0};
}

static COLD uint32_t add_op(uint64_t key, uint32_t parent, uint32_t name, uint32_t plain_name)
{
    uint32_t op = op_add(parent,
                         (struct op_name){OP_KERNEL, name ? store_text_at(name) : "(unnamed)", NULL,
                                          store_text_at(plain_name)},
                         0);

    if (!op)
        return parent;
    op_row(op)->only_moves = !parent && kernel_only_moves(store_text_at(name));
    map_put(&ops, key, op);
    return op;
}

uint32_t kernel_op_find(uint32_t parent, uint32_t name, uint32_t plain_name)
{
    uint64_t key = hash_pair((uint64_t)parent << 32 | name, plain_name);
    uint32_t op = (uint32_t)map_get(&ops, key);

    return LIKELY(op) ? op : add_op(key, parent, name, plain_name);
}

uint32_t kernel_op_named(const char *name)
{
    return kernel_op_find(0, limited_name(name), 0);
}

uint32_t kernel_op_in_place_of(uint32_t op, uint32_t owner)
{
    return kernel_op_find(op_row(op)->parent, op_row(op)->name,
                          op_row(owner)->plain_name ? op_row(owner)->plain_name : op_row(owner)->name);
}

static bool is_lower(char letter)
{
    return letter >= 'a' && letter <= 'z';
}

static bool is_upper(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

/* Takes the next word, in lower case, whether words are joined by signs or by capitals. False at the end. */
static bool take_word(const char **name, char *word, size_t size)
{
    const char *at = *name;
    size_t length = 0;

    while (*at && !is_lower(*at) && !is_upper(*at))
        at++;
    for (; (is_lower(*at) || is_upper(*at)) && !(length && is_upper(*at) && is_lower(at[-1])); at++)
        if (length < size - 1)
            word[length++] = (char)(*at | ('a' - 'A'));
    word[length] = '\0';
    *name = at;
    return length > 0;
}

/* Any other word may stand for work of its own, as in flood_fill. */
bool kernel_only_moves(const char *name)
{
    const char *const *verbs = TEXTS("memset", "memcpy", "memmove", "bzero", "zero", "zeros", "zeroes",
                                     "fill", "clear", "copy", "cpy", "set");
    const char *const *others =
        TEXTS("gpu", "cl", "ocl", "vk", "cu", "cuda", "hip", "kernel", "k", "comp", "main", "device", "dev",
              "buffer", "buffers", "buf", "mem", "memory", "image", "array", "tensor", "matrix", "vector",
              "vec", "data", "bytes", "value", "constant", "init", "to", "with", "out", "all", "int", "uint",
              "char", "uchar", "float", "half", "double", "f", "i", "u", "d", "x");
    char word[16];
    char unmangled[64];
    bool moves = false;

    /* Of a C++ function in no namespace, only its own name says what it does. */
    if (text_starts_with(name, "_Z") && !is_upper(name[2])) {
        char *own_name;
        int length = (int)strtoul(name + 2, &own_name, 10);

        TEXT_SET(unmangled, "%.*s", length, own_name);
        name = unmangled;
    }
    while (take_word(&name, word, sizeof word)) {
        if (!text_in_list(word, verbs) && !text_in_list(word, others))
            return false;
        moves |= text_in_list(word, verbs);
    }
    return moves;
}

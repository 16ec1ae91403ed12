#include "base/scratch.h"

#include "base/sys.h"

#include <string.h>

enum { FIRST_BLOCK_BYTES = 256 << 10, BLOCK_BYTES = 64 << 10 };

struct scratch_block {
    struct scratch_block *next;
    size_t size;
    size_t used;
};

struct scratch_entry {
    uint64_t key;
    uint32_t number;
};

static NOINLINE void *take(struct scratch *scratch, size_t size, bool will_fill)
{
    struct scratch_block *block = scratch->blocks;

    size = round_up(size, 8);
    if (!block || block->size - block->used < size) {
        size_t block_size =
            max_u64(round_up(size + sizeof *block, LARGEST_PAGE), block ? BLOCK_BYTES : FIRST_BLOCK_BYTES);

        /* A short process fills little of the first block. */
        block = scratch->blocks && will_fill ? sys_map_filled(block_size) : sys_map(block_size);
        if (!block)
            longjmp(scratch->no_memory, 1);
        *block = (struct scratch_block){scratch->blocks, block_size, sizeof *block};
        scratch->blocks = block;
    }
    block->used += size;
    return (char *)block + block->used - size;
}

void *scratch_array(struct scratch *scratch, size_t count, size_t item_size)
{
    return take(scratch, count * item_size, true);
}

void *scratch_room(struct scratch *scratch, size_t size)
{
    return take(scratch, size, false);
}

void *scratch_enlarge(struct scratch *scratch, const void *items, size_t *capacity, size_t item_size)
{
    size_t used = *capacity * item_size;

    *capacity = *capacity * 4 + 64;
    void *larger = scratch_array(scratch, *capacity, item_size);
    return used ? memcpy(larger, items, used) : larger;
}

char *scratch_copy_text(struct scratch *scratch, const char *text, size_t length)
{
    return memcpy(scratch_array(scratch, length + 1, 1), text, length);
}

void scratch_free(struct scratch *scratch)
{
    while (scratch->blocks) {
        struct scratch_block *block = scratch->blocks;

        scratch->blocks = block->next;
        sys_unmap(block, block->size);
    }
}

static struct scratch_entry *entry_for(const struct scratch_index *index, uint64_t key)
{
    size_t slot = hash_mix(0, key) & (index->capacity - 1);

    while (index->entries[slot].key && index->entries[slot].key != key)
        slot = (slot + 1) & (index->capacity - 1);
    return &index->entries[slot];
}

static NOINLINE void grow(struct scratch *scratch, struct scratch_index *index)
{
    struct scratch_index old = *index;

    index->capacity = old.capacity ? old.capacity * 4 : 64;
    index->entries = SCRATCH_ARRAY(scratch, struct scratch_entry, index->capacity);
    for (size_t slot = 0; slot < old.capacity; slot++)
        if (old.entries[slot].key)
            *entry_for(index, old.entries[slot].key) = old.entries[slot];
}

uint32_t *scratch_index_slot(struct scratch *scratch, struct scratch_index *index, uint64_t key)
{
    if (index->count >= index->capacity / 2)
        grow(scratch, index);

    struct scratch_entry *entry = entry_for(index, key);
    index->count += !entry->key;
    entry->key = key;
    return &entry->number;
}

uint32_t scratch_index_get(const struct scratch_index *index, uint64_t key)
{
    return index->capacity ? entry_for(index, key)->number : 0;
}

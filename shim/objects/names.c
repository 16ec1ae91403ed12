#include "objects/names.h"

#include "base/map.h"
#include "base/text.h"
#include "ledger/store.h"

enum { NAME_LIMIT = 1 << 14, RECENT_NAMES = 256 };

/* A kernel's name is looked up at each launch, and this spares that the lock of texts. */
static struct map known;
static uint32_t added;

/* By the address that a name was last given at. Comparing one is several times quicker than hashing it. */
static uint32_t recent[RECENT_NAMES];

void names_start(void)
{
    memset(recent, 0, sizeof recent);
    known = (struct map){0};
    added = 0;
}

static uint32_t intern(const char *name)
{
    uint32_t text = store_find_text(name);

    if (text)
        return text;
    if (added == NAME_LIMIT) {
        store_note_gap(GAP_NAMES_DROPPED);
        return 0;
    }
    added++;
    return store_text(name);
}

static NOINLINE uint32_t find_or_intern(const char *name)
{
    uint64_t key = text_key(name);
    uint32_t text = (uint32_t)map_get(&known, key);

    if (!text && (text = intern(name)))
        map_put(&known, key, text);
    return text;
}

uint32_t limited_name(const char *name)
{
    if (!name || !*name)
        return 0;

    uint32_t *text = &recent[hash_mix(0, (uintptr_t)name) % RECENT_NAMES];

    if (strcmp(store_text_at(*text), name) != 0)
        *text = find_or_intern(name);
    return *text;
}

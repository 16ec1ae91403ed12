#include "heap/counting.h"

#include "account/history.h"

NOINLINE void heap_catch_up(struct ledger_site *site)
{
    HOLD(LOCK(ACCOUNT));
    history_catch_up(site);
}

NOINLINE struct weight heap_weigh_sample(uintptr_t address, struct block block, int change)
{
    sampling_count_block((const void *)address, change);
    return sampling_weight(block.size, hash_pair(address, block.birth));
}

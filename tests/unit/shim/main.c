#include "units.h"

#include "base/clock.h"
#include "base/options.h"
#include "heap/heap.h"
#include "ledger/store.h"
#include "objects/objects.h"
#include "stack/places.h"

static bool open_in_memory(bool forked)
{
    options_load(NULL, false);
    if (forked || !store_open(-1, ""))
        return false;
    store.header->process.start_nanos = clock_nanos();
    return true;
}

static uint32_t is_never_driver(const struct loaded *module)
{
    (void)module;
    return false;
}

static bool start_parts(void)
{
    objects_start();
    return heap_start() && places_start(is_never_driver);
}

static void do_nothing(void)
{
}

ACCOUNT_OWNER(.forked = do_nothing, .open_ledger = open_in_memory, .start_parts = start_parts);

/* The account's tests expect an empty one, and the tests of calls leave an interpreter in place. */
int main(void)
{
    if (!guest_attach())
        return 1;

    int failed = test_base();

    failed += test_account();
    failed += test_objects();
    failed += test_mappings();
    failed += test_packed();
    failed += test_heap();
    failed += test_memos();
    return failed + test_calls();
}

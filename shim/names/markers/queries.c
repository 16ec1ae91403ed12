#include "names/markers/queries.h"

#include "account/sites.h"
#include "account/watch.h"
#include "intercept/unwatched.h"

static uint64_t count_handles(void)
{
    uint32_t count = store_count(TABLE_SITE);
    uint64_t handles = 0;

    for (uint32_t i = 1; i < count; i++) {
        unsigned role = space_row(site_row(i)->space)->role;

        if (role == ROLE_OBJECT || role == ROLE_BOUND || role == ROLE_ALIAS)
            handles += site_live_allocs(site_row(i));
    }
    return handles;
}

static bool is_exact(unsigned placement)
{
    const struct ledger_process *process = &store.header->process;
    bool host_is_exact =
        !process->sample_interval && !(process->gaps & (1U << GAP_HOST_OFF | 1U << GAP_OWN_MALLOC));

    return placement < PLACEMENTS && (placement != PLACEMENT_HOST || host_is_exact) &&
           !(process->gaps & 1U << GAP_NO_MEMORY);
}

bool query_watch_peak(unsigned placement, uint64_t limit)
{
    if (!is_exact(placement) || !watch_begin(placement, totals_live(placement), limit))
        return false;
    totals_recheck_peaks();
    return true;
}

bool query_live(unsigned placement, struct memprof_usage *usage)
{
    if (!is_exact(placement))
        return false;
    sites_sum_live(placement, &usage->objects, &usage->bytes);
    usage->handles = placement == PLACEMENT_ACCELERATOR ? count_handles() : 0;
    return true;
}

static enum memprof_device_use use_of(uint32_t device)
{
    for (uint32_t i = 1; i < store_count(TABLE_QUEUE); i++)
        if (queue_row(i)->device == device && queue_row(i)->launches)
            return device_row(device)->type == DEVICE_SOFTWARE ? MEMPROF_USE_SOFTWARE : MEMPROF_USE_GPU;
    return device_row(device)->opened ? MEMPROF_USE_IDLE : MEMPROF_USE_NONE;
}

enum memprof_device_use query_device_use(const char **name)
{
    enum memprof_device_use best = MEMPROF_USE_NONE;

    unwatched_note_loaded();
    HOLD(LOCK(OBJECTS));
    *name = "";
    for (uint32_t device = 1; device < store_count(TABLE_DEVICE); device++) {
        if (use_of(device) > best) {
            best = use_of(device);
            *name = store_text_at(device_row(device)->name);
        }
    }
    return best != MEMPROF_USE_GPU && LOAD(store.header->process.unwatched_apis[0]) ? MEMPROF_USE_UNKNOWN
                                                                                    : best;
}

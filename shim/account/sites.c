#include "account/sites.h"

#include "account/history.h"
#include "account/moments.h"
#include "account/ops.h"
#include "account/tags.h"
#include "base/options.h"
#include "stack/intern.h"

static struct map shared_sites;

void sites_start(void)
{
    shared_sites = (struct map){0};
    site_rows_start();
}

size_t stack_driver_depth(const struct stack *stack)
{
    size_t found = 0;

    for (size_t depth = stack->depth; depth > stack->outside_drivers; depth--) {
        if (guest.callback_sp && stack->frames[depth].sp > guest.callback_sp)
            break;
        if (stack->frames[depth].location & LOCATION_IN_DRIVER)
            found = depth;
    }
    return found;
}

static uint32_t add(struct site_key key)
{
    const struct ledger_space *space = space_row(key.space);
    struct ledger_site site = {
        .stack = key.stack,
        .space = (uint16_t)key.space,
        .op = key.op,
        .name = key.name,
        .thread = (uint16_t)key.thread,
        .placement = space->placement,
        .driver = space->role == ROLE_DRIVER,
        .scoped = op_row(key.op)->marker != 0,
        .by_framework = op_row(key.op)->by_framework,
        .in_totals = space->role == ROLE_OWNED,
        .in_ops = space->role == ROLE_OWNED || space->role == ROLE_POOLED,
        .keeper = key.keeper,
    };

    if (!sites_take_room())
        return 0;
    if (site.by_framework || (site.in_ops && space->device && space->placement == PLACEMENT_ACCELERATOR))
        site.extra = store_add(TABLE_EXTRA, &(struct ledger_extra){.scratch_bytes = 0});
    return site_store(&site);
}

FLATTEN NOINLINE uint32_t site_add(struct site_key key)
{
    HOLD(LOCK(ACCOUNT));
    return add(key);
}

NOINLINE uint32_t site_find(struct site_key key)
{
    uint64_t hash = hash_mix(
        hash_pair((uint64_t)key.stack << 32 | key.op, (uint64_t)key.name << 32 | key.space), key.thread);

    HOLD(LOCK(ACCOUNT));
    uint32_t site = (uint32_t)map_get(&shared_sites, hash);

    if (!site && key.space && (site = add(key)) && !map_put(&shared_sites, hash, site))
        store_note_gap(GAP_NO_MEMORY);
    return site;
}

struct site_key site_key_of(const struct ledger_site *site)
{
    return (struct site_key){site->stack, site->space, site->op, site->name, site->thread, site->keeper};
}

/* The depth of the innermost frame that has none of these LOCATION_ flags. */
static size_t depth_without(const struct stack *stack, uint32_t flags)
{
    size_t depth = stack->depth;

    while (depth > 0 && stack->frames[depth].location & flags)
        depth--;
    return depth;
}

/* libc calls the linker to load libraries and start threads. Other code calls it for its thread-locals. */
static enum keeper keeper_of(const struct stack *stack, size_t depth)
{
    if (!(stack->frames[depth].location & LOCATION_IN_LINKER))
        return stack->frames[depth].location & LOCATION_IN_ALLOCATOR ? KEPT_BY_RUNTIME : KEPT_BY_PROGRAM;

    size_t caller = depth_without(stack, LOCATION_IN_SHIM | LOCATION_IN_LINKER);
    return caller && !(stack->frames[caller].location & LOCATION_IN_LIBC) ? KEPT_BY_THREAD : KEPT_BY_RUNTIME;
}

struct site_key site_key_for_host(struct thread *thread, uint32_t space)
{
    struct stack *stack = &thread->stack;

    if (guest.driver_call)
        return (struct site_key){
            .space = space + 1, .name = store_text(guest.driver_call), .thread = thread->row};

    /* A driver's own frames would only multiply the sites: its entry point names the call. */
    size_t driver_depth = stack_driver_depth(stack);
    if (driver_depth)
        return (struct site_key){
            .stack = stack_intern_machine(stack, driver_depth), .space = space + 1, .thread = thread->row};

    size_t depth = depth_without(stack, LOCATION_IN_SHIM);
    struct interned interned = stack_intern(stack, depth);

    return (struct site_key){.stack = interned.row,
                             .space = space,
                             .op = thread->op,
                             .thread = thread->row,
                             .keeper = keeper_of(stack, depth),
                             .has_new_stack = interned.is_new};
}

struct site_key site_key_for_object(struct thread *thread, uint32_t space)
{
    size_t depth = depth_without(&thread->stack, LOCATION_IN_SHIM | LOCATION_IN_DRIVER);

    return (struct site_key){.stack = stack_intern(&thread->stack, depth).row,
                             .space = space,
                             .op = thread->op,
                             .thread = thread->row};
}

static int64_t device_peak(const struct ledger_site *site)
{
    return device_row(space_row(site->space)->device)->memory.peak;
}

/* NULL for a site that has no part in a device's peak. */
static struct ledger_share *device_share(const struct ledger_site *site)
{
    return site->extra && site->in_ops && site->placement == PLACEMENT_ACCELERATOR
               ? &extra_row(site->extra)->device_share
               : NULL;
}

void site_settle_software_share(struct ledger_site *site)
{
    if (!site->extra)
        history_add_extra(site);
    if (site->extra)
        share_settle(&extra_row(site->extra)->software_share,
                     LOAD(store.header->totals.host_and_software_peak), site_live_bytes(site));
}

static void prepare_change(struct ledger_site *site)
{
    ASSERT(site->space != SPACE_HEAP && site->space != SPACE_DRIVER_HEAP);
    history_catch_up(site);
    share_settle(&site->share, LOAD(store.header->totals.peak[site->placement]), site_live_bytes(site));
    if (device_share(site))
        share_settle(device_share(site), device_peak(site), site_live_bytes(site));
    if (software_has_own_peak(&store.header->totals) && !site->driver &&
        space_row(site->space)->role != ROLE_OBJECT)
        site_settle_software_share(site);
}

/* Negative amounts take an allocation back. */
static void count_allocated(struct ledger_site *site, int64_t count, int64_t bytes)
{
    prepare_change(site);
    ADD_OWN(site->allocs, (uint64_t)count);
    ADD_OWN(site->bytes, (uint64_t)bytes);
    site->peak_bytes = max_u64(site->peak_bytes, site_live_bytes(site));
    if (site->in_ops)
        op_hold(site->op, site->placement, bytes);
}

static void count_freed(struct ledger_site *site, uint64_t count, uint64_t bytes)
{
    prepare_change(site);
    ADD_OWN(site->frees, count);
    ADD_OWN(site->freed_bytes, bytes);
    totals_change(site, -(int64_t)bytes);
}

struct block site_charge(struct thread *thread, uint32_t site_index, uint64_t count, uint64_t bytes)
{
    struct ledger_site *site = site_row(site_index);

    HOLD(LOCK(ACCOUNT));
    if (bytes || options.step == STEPS_BY_TIME)
        progress_advance(timeline_now(), false);

    struct block block = tag_new_block(thread, site, site_index, bytes);
    count_allocated(site, (int64_t)count, (int64_t)bytes);
    totals_change(site, (int64_t)bytes);
    if (site->in_totals)
        tags_count_rose(ADD_SHARED(allocation_count, count));
    return block;
}

void site_enlarge(struct thread *thread, struct block *block, uint64_t bytes)
{
    block->size += site_charge(thread, block->site, 0, bytes).size;
}

void site_discharge(struct thread *thread, struct block block, uint64_t count)
{
    struct ledger_site *site = site_row(block.site);

    HOLD(LOCK(ACCOUNT));
    ASSERT(block.size <= site_live_bytes(site) && count <= site_live_allocs(site));
    if (block.size || options.step == STEPS_BY_TIME)
        progress_advance(timeline_now(), false);
    if (site->in_totals)
        moments_see_level(site->placement);
    count_freed(site, count, block.size);
    if (site->in_totals)
        moments_see_level(site->placement);
    if (site->in_ops)
        op_hold(site->op, site->placement, -(int64_t)block.size);
    /* A piece is tagged like any block, but the timeline has its pool's bytes already. */
    if (!site->in_totals)
        block.slice = store.header->totals.slice_code;
    if (site->in_ops || space_row(site->space)->role == ROLE_PIECE)
        tag_freed(thread, site, &block, true);
}

/* 0 if there is no room. */
static uint32_t resident_site_of(struct ledger_site *site)
{
    struct site_key key = site_key_of(site);

    key.space = SPACE_RESIDENT;
    if (!site->extra)
        history_add_extra(site);
    if (site->extra && !extra_row(site->extra)->resident_site)
        STORE(extra_row(site->extra)->resident_site, add(key));
    return extra_row(site->extra)->resident_site;
}

void site_change_resident(uint32_t site_index, int64_t count, int64_t bytes)
{
    HOLD(LOCK(ACCOUNT));
    uint32_t index = resident_site_of(site_row(site_index));

    if (index && (count < 0 || bytes < 0)) {
        count_freed(site_row(index), (uint64_t)-count, (uint64_t)-bytes);
    } else if (index) {
        count_allocated(site_row(index), count, bytes);
        totals_change(site_row(index), bytes);
    }
}

static void move_share(struct ledger_share *from, struct ledger_share *to, uint64_t bytes)
{
    from->at_peak = minus_or_zero(from->at_peak, bytes);
    to->at_peak += bytes;
}

void site_transfer(struct block *block, uint32_t to_index, struct peaks before)
{
    struct ledger_site *from = site_row(block->site);
    struct ledger_site *to = site_row(to_index);

    HOLD(LOCK(ACCOUNT));
    ASSERT(from->space == to->space);
    count_allocated(from, -1, -(int64_t)block->size);
    count_allocated(to, 1, (int64_t)block->size);
    block->site = to_index;

    /* If a peak has risen since the allocation was made, it was live at that peak. */
    if (from->share.peak_seen != before.placement)
        move_share(&from->share, &to->share, block->size);
    if (device_share(from) && device_share(to) && device_peak(from) != before.device)
        move_share(device_share(from), device_share(to), block->size);
    if (from->extra && to->extra &&
        LOAD(store.header->totals.host_and_software_peak) != before.host_and_software)
        move_share(&extra_row(from->extra)->software_share, &extra_row(to->extra)->software_share,
                   block->size);
}

void sites_sum_live(unsigned placement, uint64_t *allocations, uint64_t *bytes)
{
    uint32_t count = store_count(TABLE_SITE);

    *allocations = *bytes = 0;
    for (uint32_t i = 1; i < count; i++) {
        const struct ledger_site *site = site_row(i);

        if (site->in_totals && site->placement == placement) {
            *allocations += site_live_allocs(site);
            *bytes += site_live_bytes(site);
        }
    }
    for (uint32_t i = 1; placement == PLACEMENT_HOST && i < store_count(TABLE_SINGLE); i++) {
        if (single_is_live(single_row(i), count)) {
            *allocations += 1;
            *bytes += single_row(i)->size;
        }
    }
}

static bool site_is_valid(const struct ledger_site *site)
{
    if (site->stack >= store_count(TABLE_FRAME) || site->op >= store_count(TABLE_OP) ||
        site->thread >= store_count(TABLE_THREAD) || !site->space || site->space >= store_count(TABLE_SPACE))
        return false;

    const struct ledger_space *space = space_row(site->space);

    return site->placement == space->placement && site->driver == (space->role == ROLE_DRIVER) &&
           (site->step_seen & ~SITE_UNLISTED) <= store.header->totals.step_serial;
}

bool sites_are_valid(void)
{
    for (uint32_t i = 1; i < store_count(TABLE_SITE); i++)
        if (!site_is_valid(site_row(i)) || site_numbered(account.site_base + i) != site_row(i))
            return false;
    return true;
}

#include "core/tags.h"

#include "core/levels.h"

enum verdict { TEMP, PERSISTENT, UNDECIDED };

static bool execution_is_running(uint32_t op_index, uint32_t execution)
{
    const struct ledger_op *op = op_row(op_index);

    while (op->kind == OP_BORROWED)
        op = op_row(op->parent);
    return LOAD(op->open) && LOAD(op->execution) == execution;
}

/* A block has lived through a whole step once it has seen two boundaries. */
static bool lived_through_step(uint32_t birth)
{
    uint32_t boundaries = ledger_step_count(store.header);
    uint32_t now = LOAD(store.header->levels.step_serial) % STAMP_MODULUS;

    if (birth & STAMP_IS_STEP)
        boundaries =
            (uint32_t)min_u64(boundaries, (now + STAMP_MODULUS - (birth & ~STAMP_IS_STEP)) % STAMP_MODULUS);
    return boundaries >= 2;
}

static uint64_t count_of_stamp(uint32_t stamp)
{
    uint32_t bits = (stamp << FLOAT_DROPPED_BITS) + FLOAT_ONE;
    float count;

    memcpy(&count, &bits, sizeof count);
    return (uint64_t)count - 1;
}

static void add_age(struct ledger_ages *ages, uint32_t class, uint64_t bytes)
{
    for (uint32_t newer = class; newer > ages->top_class && newer + AGE_CLASSES > class; newer--)
        ages->bytes[newer % AGE_CLASSES] = 0;
    ages->top_class = (uint32_t)max_u64(ages->top_class, class);
    if (age_is_half_of(class, ages->top_class))
        ages->bytes[class % AGE_CLASSES] += bytes;
}

static void note_age_locked(struct ledger_site *site, uint32_t class, uint64_t bytes)
{
    if (store.header->levels.step_serial)
        return;
    if (!site->history)
        STORE(site->history, store_add(TABLE_AGES, &(struct ledger_ages){0}));
    if (site->history)
        add_age(ages_row(site->history), class, bytes);
}

static void note_age(struct ledger_site *site, uint32_t class, uint64_t bytes, bool locked)
{
    if (locked || (__libc_single_threaded && site->history)) {
        note_age_locked(site, class, bytes);
    } else {
        HOLD(&store_lock);
        note_age_locked(site, class, bytes);
    }
}

NOINLINE void tag_freed_slowly(const struct thread *thread, struct ledger_site *site, struct block block,
                               bool locked)
{
    enum verdict verdict;
    uint32_t class = 0;

    if (site->scoped) {
        verdict = execution_is_running(site->op, block.birth) ? TEMP : PERSISTENT;
    } else if (LOAD(store.header->levels.step_serial)) {
        verdict = lived_through_step(block.birth) ? UNDECIDED : TEMP;
    } else {
        uint64_t now = allocations_so_far(thread);

        class = age_class(minus_or_zero(now, count_of_stamp(block.birth)));
        verdict = class && age_is_half_of(class, age_class(now)) ? UNDECIDED : TEMP;
    }

    if (verdict != TEMP && class)
        note_age(site, class, block.size, locked);
    else if (verdict != TEMP)
        (void)ADD_MAYBE_SHARED(site->kept_bytes, block.size);

    if (verdict == PERSISTENT || block.slice == LOAD(store.header->levels.slice_code))
        return;
    if (verdict == TEMP)
        timeline_freed_temp(block.slice, site->placement, block.size);
    else
        timeline_freed_undecided(block.slice, site->placement, block.size, class);
}

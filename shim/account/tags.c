#include "account/tags.h"

#include "account/totals.h"

/* The bits of 1.0f, the mantissa bits that do not fit, and what doubling the count adds to a birth. */
enum { FLOAT_ONE = 0x3f800000, FLOAT_DROPPED_BITS = 10, DOUBLING = 1 << (23 - FLOAT_DROPPED_BITS) };

struct births births;

void tags_start(void)
{
    births = (struct births){.temp_span = DOUBLING - 2};
}

/* A step's birth is above that of any count, so this never replaces one. */
void tags_count_rose(uint64_t allocations)
{
    float rounded = (float)(int64_t)(allocations + 1);
    uint32_t bits;

    memcpy(&bits, &rounded, sizeof bits);
    raise_peak(&births.now,
               (LOAD(births.now) & BIRTH_IS_AFTER_STEP) |
                   (int64_t)min_u64((bits - FLOAT_ONE) >> FLOAT_DROPPED_BITS, BIRTH_IS_AFTER_STEP - 1));
}

void tags_steps_ended(void)
{
    if (!steps_decide_tags(store.header)) {
        __atomic_fetch_or(&births.now, BIRTH_IS_AFTER_STEP, __ATOMIC_RELAXED);
        return;
    }
    STORE(births.temp_span, 1);
    STORE(births.now, BIRTH_IS_STEP | ledger_tag_serial(store.header) % BIRTH_MODULUS);
}

static bool execution_is_running(uint32_t op_index, uint32_t execution)
{
    const struct ledger_op *op = op_row(op_index);

    while (op->kind == OP_BORROWED)
        op = op_row(op->parent);
    return LOAD(op->open) && LOAD(op->execution) == execution;
}

/* Under a module, or a graph's node, which has a name besides its type. */
static bool is_in_model(uint32_t index)
{
    for (; index; index = op_row(index)->parent)
        if (op_row(index)->kind == OP_MODULE ||
            (op_row(index)->kind == OP_OPERATOR && op_row(index)->name != op_row(index)->type))
            return true;
    return false;
}

/* Where a step ends as a call returns, its result replaces that of the call before only afterwards. After
 * just two steps, weights could not be told from that by their age. */
static bool may_be_result_of_call(const struct ledger_site *site)
{
    return site->by_framework && LOAD(store.header->steps.rule) == STEP_CALL &&
           (ledger_step_count(store.header) > 2 || is_in_model(site->op));
}

/* A block has lived through a whole step once it has seen two boundaries. */
static bool lived_through_step(const struct ledger_site *site, uint32_t birth)
{
    uint32_t now = ledger_tag_serial(store.header);
    uint32_t boundaries =
        birth & BIRTH_IS_STEP
            ? (now % BIRTH_MODULUS + BIRTH_MODULUS - (birth & ~BIRTH_IS_STEP)) % BIRTH_MODULUS
            : now - !!(birth & BIRTH_IS_AFTER_STEP);

    return min_u64(boundaries, ledger_step_count(store.header)) >= 2U + may_be_result_of_call(site);
}

static uint64_t count_of_birth(uint32_t birth)
{
    uint32_t bits = (birth % BIRTH_IS_AFTER_STEP << FLOAT_DROPPED_BITS) + FLOAT_ONE;
    float count;

    memcpy(&count, &bits, sizeof count);
    return (uint64_t)count - 1;
}

static void add_age(struct ledger_ages *ages, uint32_t class, uint64_t bytes)
{
    for (uint32_t newer = class; newer > ages->top_class && age_is_half_of(newer, class); newer--)
        ages->bytes[newer % AGE_CLASSES] = 0;
    ages->top_class = (uint32_t)max_u64(ages->top_class, class);
    if (age_is_half_of(class, ages->top_class))
        ages->bytes[class % AGE_CLASSES] += bytes;
}

static NOINLINE void note_age_with_lock(struct ledger_site *site, uint32_t class, uint64_t bytes, bool locked)
{
    HOLD_IF(!locked, LOCK(ACCOUNT));
    if (steps_decide_tags(store.header))
        return;
    if (!site->ages)
        STORE(site->ages, store_add(TABLE_AGES, &(struct ledger_ages){0}));
    if (site->ages)
        add_age(ages_row(site->ages), class, bytes);
}

static void note_age(struct ledger_site *site, uint32_t class, uint64_t bytes, bool locked)
{
    if (__libc_single_threaded && site->ages)
        add_age(ages_row(site->ages), class, bytes);
    else
        note_age_with_lock(site, class, bytes, locked);
}

/* Outside scopes, until steps decide tags: the block's age_class if it may be persistent, else 0. */
static uint32_t class_if_old(const struct thread *thread, uint32_t birth)
{
    uint64_t now = allocations_so_far(thread);
    uint32_t class = age_class(minus_or_zero(now, count_of_birth(birth)));

    return age_is_half_of(class, age_class(now)) ? class : 0;
}

static void freed_temp(const struct ledger_site *site, const struct block *block)
{
    if (UNLIKELY(site->by_framework) && site->extra && execution_is_running(site->op, block->execution - 1))
        (void)ADD_MAYBE_SHARED(extra_row(site->extra)->scratch_bytes, block->size);
    tag_freed_temp(&store.header->totals, block, site->placement);
}

void tag_freed_older(const struct thread *thread, struct ledger_site *site, const struct block *block,
                     bool locked)
{
    bool has_steps = steps_decide_tags(store.header);
    uint32_t class = has_steps ? 0 : class_if_old(thread, block->birth);

    if (has_steps ? !lived_through_step(site, block->birth) : !class) {
        freed_temp(site, block);
        return;
    }
    if (has_steps)
        (void)ADD_MAYBE_SHARED(site->kept_bytes, block->size);
    else
        note_age(site, class, block->size, locked);
    if (block->slice != LOAD(store.header->totals.slice_code))
        timeline_freed_undecided(block->slice, site->placement, block->size, class);
}

void tag_freed(const struct thread *thread, struct ledger_site *site, const struct block *block, bool locked)
{
    ASSERT(locked == lock_is_held(LOCK(ACCOUNT)));
    if (site->scoped ? execution_is_running(op_row(site->op)->marker, block->birth)
                     : tag_is_plainly_temp(block->birth))
        freed_temp(site, block);
    else if (site->scoped)
        (void)ADD_MAYBE_SHARED(site->kept_bytes, block->size);
    else
        tag_freed_older(thread, site, block, locked);
}

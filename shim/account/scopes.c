#include "account/scopes.h"

#include "account/ops.h"
#include "account/spans.h"
#include "account/tags.h"
#include "base/clock.h"
#include "base/text.h"

enum {
    /* Past its first executions, a scope shorter than some microseconds leaves no span. */
    EXECUTIONS_ALWAYS_TRACED = 64,
    SHORTEST_TRACED_TICKS = 20000,
};

/* Names, each ended by a NUL, innermost last. */
static struct {
    char names[TEXT_LIMIT];
    size_t size; /* they fill the array from its end */
} inherited;

static NOINLINE uint32_t find_child(struct thread *thread, uint32_t parent, struct op_name name)
{
    uint64_t key = hash_mix(hash_pair((uint64_t)parent << 8 | name.kind, text_key(name.name)),
                            name.type && name.type != name.name ? text_key(name.type) : 0);
    uint32_t op = (uint32_t)map_get(&thread->scopes, key);

    if (!op) {
        op = op_add(parent, name, thread->row);
        if (op && !map_put(&thread->scopes, key, op))
            store_note_gap(GAP_NO_MEMORY);
    }
    return op;
}

static NOINLINE void locate_anew(struct located_op *located, uint32_t index)
{
    *located = (struct located_op){index, op_row(index), store_text_at(op_row(index)->name)};
}

INLINE struct located_op *place_of(struct thread *thread, uint32_t index)
{
    return &thread->located_ops[index % COUNT_OF(thread->located_ops)];
}

INLINE bool is_located(struct thread *thread, uint32_t index)
{
    return LIKELY(place_of(thread, index)->index == index && place_of(thread, index)->row);
}

INLINE const struct located_op *locate(struct thread *thread, uint32_t index)
{
    if (!is_located(thread, index))
        locate_anew(place_of(thread, index), index);
    return place_of(thread, index);
}

INLINE void open_op(struct thread *thread, uint32_t index, struct ledger_op *op, uint32_t execution)
{
    ASSERT(op->thread == thread->row && !op->open);
    STORE(op->execution, execution);
    op->opened_at = clock_ticks();
    STORE(op->open, 1);
    thread->op = index;
    thread->execution = execution;
}

INLINE struct ledger_op *call_op(struct thread *thread, uint32_t index)
{
    struct ledger_op *op = locate(thread, index)->row;

    op->calls++;
    open_op(thread, index, op, op->execution + 1 == BIRTH_MODULUS ? 0 : op->execution + 1);
    return op;
}

/* Names are short, and calling strcmp would cost as much as the comparison. */
INLINE bool is_same_name(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

bool scope_begin_again(struct thread *thread, const char *name)
{
    if (UNLIKELY(thread->unrecorded_scopes || !name || (thread->op && !is_located(thread, thread->op))))
        return false;

    uint32_t last = thread->op ? place_of(thread, thread->op)->row->last_child : thread->last_top_scope;

    if (UNLIKELY(!last || !is_located(thread, last) || !is_same_name(place_of(thread, last)->name, name)))
        return false;
    call_op(thread, last);
    return true;
}

void scope_begin(struct thread *thread, const char *name)
{
    uint32_t *last = thread->op ? &locate(thread, thread->op)->row->last_child : &thread->last_top_scope;

    if (UNLIKELY(!name || !*name))
        name = "(unnamed)";
    if (!thread->unrecorded_scopes)
        *last = find_child(thread, thread->op, (struct op_name){OP_SCOPE, name});
    if (UNLIKELY(thread->unrecorded_scopes || !*last)) {
        thread->unrecorded_scopes++;
        return;
    }
    call_op(thread, *last);
}

static void trace_end(uint32_t index, const struct ledger_op *op, uint64_t end_ticks)
{
    HOLD(LOCK(ACCOUNT));
    uint64_t now = timeline_now();
    double nanos_per_tick =
        (double)now / (double)max_u64(1, clock_ticks() - store.header->process.start_ticks);
    uint64_t nanos = (uint64_t)((double)minus_or_zero(end_ticks, op->opened_at) * nanos_per_tick);

    progress_advance(now, false);
    spans_offer(&(struct ledger_span){nanos, minus_or_zero(now, nanos), index, 0});
}

static NOINLINE void report_end(uint32_t index, const struct ledger_op *op, uint64_t end_ticks)
{
    trace_end(index, op, end_ticks);
    if (op->ends_step)
        progress_boundary(STEP_OP);
}

/* Returns the op that is innermost then. */
INLINE struct ledger_op *move_to(struct thread *thread, uint32_t index)
{
    struct ledger_op *op = locate(thread, index)->row;

    thread->op = index;
    thread->execution = op->execution;
    return op;
}

INLINE struct ledger_op *leave_op(struct thread *thread, struct ledger_op *op)
{
    ASSERT(op->open && (op->kind != OP_BORROWED || thread->resumed_count));
    STORE(op->open, 0);
    return move_to(thread, UNLIKELY(op->kind == OP_BORROWED) ? thread->resumed_from[--thread->resumed_count]
                                                             : op->parent);
}

/* Ends the innermost op, which is `op`. Returns the next. */
INLINE struct ledger_op *end_innermost(struct thread *thread, struct ledger_op *op)
{
    uint32_t index = thread->op;
    uint64_t now = clock_ticks();
    uint64_t ticks = minus_or_zero(now, op->opened_at);
    struct ledger_op *outer = leave_op(thread, op);

    op->ticks += ticks;
    if (UNLIKELY(ticks >= SHORTEST_TRACED_TICKS || op->calls <= EXECUTIONS_ALWAYS_TRACED || op->ends_step) &&
        op->kind != OP_MODULE)
        report_end(index, op, now);
    return outer;
}

static NOINLINE void end_those_due(struct thread *thread)
{
    for (struct ledger_op *op = op_row(thread->op); op->ends_when_innermost; op = end_innermost(thread, op))
        op->ends_when_innermost = op->kind == OP_MODULE;
}

/* For a marker scope that is ended while framework scopes are open inside it. */
static NOINLINE void end_outer_marker(const struct thread *thread)
{
    uint32_t marker = op_row(thread->op)->marker;

    while (marker && op_row(marker)->ends_when_innermost)
        marker = op_row(op_row(marker)->parent)->marker;
    if (marker && op_row(marker)->thread == thread->row)
        op_row(marker)->ends_when_innermost = true;
}

void scope_end(struct thread *thread)
{
    uint32_t index = thread->op;

    if (UNLIKELY(thread->unrecorded_scopes || !index)) {
        thread->unrecorded_scopes -= thread->unrecorded_scopes > 0;
        return;
    }

    struct ledger_op *op = locate(thread, index)->row;
    if (UNLIKELY(op->idle_ends)) {
        op->idle_ends--;
        return;
    }

    if (UNLIKELY(op->marker != index))
        end_outer_marker(thread);
    else if (UNLIKELY(end_innermost(thread, op)->ends_when_innermost))
        end_those_due(thread);
}

static uint64_t handle_of(uint32_t op)
{
    uint32_t execution = LOAD(op_row(op)->execution);

    if (op_row(op)->kind == OP_BORROWED)
        op = op_row(op)->parent;
    return op ? (uint64_t)(account.fork_depth & 0xff) << 56 | (uint64_t)execution << 32 | op : 0;
}

uint64_t scope_handle(const struct thread *thread)
{
    return handle_of(op_row(thread->op)->marker);
}

/* The matching end must close nothing, while scopes opened before it still count. */
static void skip_resume(struct thread *thread)
{
    if (thread->unrecorded_scopes)
        thread->unrecorded_scopes++;
    else if (thread->op)
        op_row(thread->op)->idle_ends++;
}

/* Returns the op that continues the handle's, or NULL if none was opened. */
static struct ledger_op *borrow(struct thread *thread, uint64_t handle, bool by_framework)
{
    uint32_t lender = (uint32_t)handle;
    bool usable = lender && lender < store_count(TABLE_OP) &&
                  (op_row(lender)->kind == OP_SCOPE || (by_framework && op_row(lender)->by_framework)) &&
                  handle >> 56 == (account.fork_depth & 0xff) &&
                  thread->resumed_count < COUNT_OF(thread->resumed_from);
    uint32_t index = usable && !thread->unrecorded_scopes
                         ? find_child(thread, lender, (struct op_name){OP_BORROWED, ""})
                         : 0;

    if (!index || op_row(index)->open)
        return NULL;
    thread->resumed_from[thread->resumed_count++] = thread->op;
    op_row(index)->calls++;
    open_op(thread, index, op_row(index), (uint32_t)(handle >> 32) % (1U << BIRTH_BITS));
    return op_row(index);
}

void scope_resume(struct thread *thread, uint64_t handle)
{
    /* A pool may run a task on the thread that is still in the scope. */
    if (handle == scope_handle(thread) || !borrow(thread, handle, false))
        skip_resume(thread);
}

bool framework_scope_begin(struct thread *thread, struct op_name name, const void *token)
{
    uint32_t index = thread->unrecorded_scopes ? 0 : find_child(thread, thread->op, name);

    /* A scope that was set aside may come round again. */
    if (!index || op_row(index)->open) {
        end_those_due(thread);
        return false;
    }
    call_op(thread, index)->token = (uintptr_t)token;
    return true;
}

void framework_scope_end(struct thread *thread, const void *token)
{
    for (uint32_t index = thread->op; index; index = op_row(index)->parent) {
        struct ledger_op *op = op_row(index);

        if (op->token == (uintptr_t)token) {
            op->token = 0;
            op->ends_when_innermost = true;
            end_those_due(thread);
            return;
        }
        if (op->kind == OP_BORROWED)
            return;
    }
}

uint64_t framework_scope_handle(const struct thread *thread)
{
    return op_row(thread->op)->by_framework ? handle_of(thread->op) : 0;
}

void framework_scope_resume(struct thread *thread, uint64_t handle, const void *token)
{
    struct ledger_op *op = handle != framework_scope_handle(thread) ? borrow(thread, handle, true) : NULL;

    if (op)
        op->token = (uintptr_t)token;
}

uint32_t scopes_set_aside(struct thread *thread)
{
    uint32_t innermost = thread->op;
    uint32_t outside = innermost;

    while (op_row(outside)->kind == OP_OPERATOR)
        outside = op_row(outside)->parent;
    move_to(thread, outside);
    return innermost;
}

void scopes_restore(struct thread *thread, uint32_t op)
{
    /* After a fork the number is the parent's. */
    if (op < store_count(TABLE_OP) && op_row(op)->thread == thread->row && op_row(op)->open)
        move_to(thread, op);
}

void scopes_abandon(struct thread *thread)
{
    thread->unrecorded_scopes = 0;
    while (thread->op) {
        op_row(thread->op)->idle_ends = 0;
        op_row(thread->op)->ends_when_innermost = op_row(thread->op)->kind == OP_MODULE;
        leave_op(thread, op_row(thread->op));
    }
}

void scopes_remember(const struct thread *thread)
{
    for (uint32_t op = thread ? thread->op : 0; op; op = op_row(op)->parent) {
        const char *name = store_text_at(op_row(op)->name);
        size_t size = strlen(name) + 1;

        if (op_row(op)->kind == OP_SCOPE && size > 1 && size <= TEXT_LIMIT - inherited.size) {
            inherited.size += size;
            memcpy(inherited.names + TEXT_LIMIT - inherited.size, name, size);
        }
    }
}

void scopes_reopen(struct thread *thread)
{
    while (inherited.size) {
        const char *name = inherited.names + TEXT_LIMIT - inherited.size;

        inherited.size -= strlen(name) + 1;
        scope_begin(thread, name);
    }
}

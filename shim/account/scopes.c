#include "account/scopes.h"

#include "account/ops.h"
#include "account/spans.h"
#include "account/tags.h"
#include "base/clock.h"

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

static NOINLINE uint32_t find_child(struct thread *thread, uint32_t parent, const char *name, unsigned kind)
{
    uint64_t key = hash_text(hash_pair(parent, kind), name);
    uint32_t op = (uint32_t)map_get(&thread->scopes, key);

    if (!op) {
        op = op_add(parent, name, kind, thread->row);
        if (op && !map_put(&thread->scopes, key, op))
            store_note_gap(GAP_NO_MEMORY);
    }
    return op;
}

static NOINLINE void locate_anew(struct located_op *located, uint32_t index)
{
    *located = (struct located_op){index, op_row(index), store_text_at(op_row(index)->name)};
}

INLINE const struct located_op *locate(struct thread *thread, uint32_t index)
{
    struct located_op *located = &thread->located_ops[index % COUNT_OF(thread->located_ops)];

    if (UNLIKELY(located->index != index || !located->row))
        locate_anew(located, index);
    return located;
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

/* Names are short, and calling strcmp would cost as much as the comparison. */
INLINE bool is_same_name(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

void scope_begin(struct thread *thread, const char *name)
{
    uint32_t *last = thread->op ? &locate(thread, thread->op)->row->last_child : &thread->last_top_scope;

    if (UNLIKELY(!name || !*name))
        name = "(unnamed)";
    if (UNLIKELY(!thread->unrecorded_scopes && (!*last || !is_same_name(locate(thread, *last)->name, name))))
        *last = find_child(thread, thread->op, name, OP_SCOPE);
    if (UNLIKELY(thread->unrecorded_scopes || !*last)) {
        thread->unrecorded_scopes++;
        return;
    }

    struct ledger_op *op = locate(thread, *last)->row;
    op->calls++;
    open_op(thread, *last, op, op->execution + 1 == BIRTH_MODULUS ? 0 : op->execution + 1);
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

INLINE void leave_op(struct thread *thread, struct ledger_op *op)
{
    ASSERT(op->open && (op->kind != OP_BORROWED || thread->resumed_count));
    STORE(op->open, 0);
    thread->op =
        UNLIKELY(op->kind == OP_BORROWED) ? thread->resumed_from[--thread->resumed_count] : op->parent;
    thread->execution = locate(thread, thread->op)->row->execution;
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

    uint64_t now = clock_ticks();
    uint64_t ticks = minus_or_zero(now, op->opened_at);

    op->ticks += ticks;
    leave_op(thread, op);
    if (UNLIKELY(ticks >= SHORTEST_TRACED_TICKS || op->calls <= EXECUTIONS_ALWAYS_TRACED || op->ends_step))
        report_end(index, op, now);
}

uint64_t scope_handle(const struct thread *thread)
{
    uint32_t op = thread->op;

    if (op_row(op)->kind == OP_BORROWED)
        op = op_row(op)->parent;
    return op ? (uint64_t)(account.fork_depth & 0xff) << 56 | (uint64_t)thread->execution << 32 | op : 0;
}

/* The matching end must close nothing, while scopes opened before it still count. */
static void skip_resume(struct thread *thread)
{
    if (thread->unrecorded_scopes)
        thread->unrecorded_scopes++;
    else if (thread->op)
        op_row(thread->op)->idle_ends++;
}

void scope_resume(struct thread *thread, uint64_t handle)
{
    uint32_t lender = (uint32_t)handle;
    bool usable = lender && lender < store_count(TABLE_OP) && op_row(lender)->kind == OP_SCOPE &&
                  handle >> 56 == (account.fork_depth & 0xff) &&
                  thread->resumed_count < COUNT_OF(thread->resumed_from);
    /* A pool may run a task on the thread that is still in the scope. */
    bool already_inside = handle == scope_handle(thread);
    uint32_t index = usable && !already_inside && !thread->unrecorded_scopes
                         ? find_child(thread, lender, "", OP_BORROWED)
                         : 0;

    if (!index || op_row(index)->open) {
        skip_resume(thread);
        return;
    }
    thread->resumed_from[thread->resumed_count++] = thread->op;
    op_row(index)->calls++;
    open_op(thread, index, op_row(index), (uint32_t)(handle >> 32) % (1U << BIRTH_BITS));
}

void scopes_abandon(struct thread *thread)
{
    thread->unrecorded_scopes = 0;
    while (thread->op) {
        op_row(thread->op)->idle_ends = 0;
        leave_op(thread, op_row(thread->op));
    }
}

void scopes_remember(const struct thread *thread)
{
    for (uint32_t op = thread ? thread->op : 0; op; op = op_row(op)->parent) {
        const char *name = store_text_at(op_row(op)->name);
        size_t size = strlen(name) + 1;

        if (size > 1 && size <= TEXT_LIMIT - inherited.size) {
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

#include "account/ops.h"

#include "account/totals.h"
#include "base/options.h"

enum { SCOPE_DEPTH_LIMIT = 256, ROWS_LEFT_FOR_KERNELS = 1 << 14 };

/* Whether `path` names this op: by its own name, or with as many parents as it gives. */
static bool op_has_path(const struct ledger_op *op, const char *path, size_t length)
{
    const char *name = store_text_at(op->name);
    size_t own = strlen(name);

    if (own > length || memcmp(path + length - own, name, own) != 0)
        return false;
    return own == length || (op->parent && path[length - own - 1] == '/' &&
                             op_has_path(op_row(op->parent), path, length - own - 1));
}

static struct ledger_op op_under(uint32_t parent_index, unsigned kind, uint32_t index)
{
    const struct ledger_op *parent = op_row(parent_index);
    bool by_framework = kind == OP_BORROWED ? parent->by_framework : op_kind_is_frameworks(kind);
    bool is_marker = !by_framework && (kind == OP_SCOPE || kind == OP_BORROWED);

    return (struct ledger_op){
        .parent = parent_index,
        .kind = (uint8_t)kind,
        .depth = parent->depth + 1,
        .marker = is_marker      ? index
                  : by_framework ? parent->marker
                                 : 0,
        .by_framework = by_framework,
        .in_operator = kind == OP_OPERATOR || parent->in_operator,
        .ends_when_innermost = kind == OP_MODULE,
    };
}

uint32_t op_add(uint32_t parent, struct op_name name, uint32_t thread)
{
    uint32_t limit = ledger_shapes[TABLE_OP].limit - (name.kind == OP_KERNEL ? 0 : ROWS_LEFT_FOR_KERNELS);

    HOLD(LOCK(ACCOUNT));
    ASSERT(parent < store_count(TABLE_OP));
    struct ledger_op op = op_under(parent, name.kind, store_count(TABLE_OP));

    if (op.depth > SCOPE_DEPTH_LIMIT || store_count(TABLE_OP) >= limit) {
        store_note_gap(GAP_SCOPES_MERGED);
        return 0;
    }
    op.name = store_text(name.name);
    op.type = store_text(name.type);
    op.plain_name = store_text(name.plain_name);
    op.thread = (uint16_t)thread;
    op.ends_step = options.step == STEPS_BY_OP && op.kind != OP_MODULE &&
                   (op_has_path(&op, options.step_op, strlen(options.step_op)) ||
                    (name.plain_name && strcmp(name.plain_name, options.step_op) == 0));
    return store_add(TABLE_OP, &op);
}

void op_hold(uint32_t op, unsigned placement, int64_t bytes)
{
    for (; op; op = op_row(op)->parent) {
        struct ledger_gauge *held = &op_row(op)->held[placement];

        raise_peak(&held->peak, ADD_MAYBE_SHARED(held->live, bytes));
    }
}

bool ops_are_valid(void)
{
    for (uint32_t i = 1; i < store_count(TABLE_OP); i++)
        if (op_row(i)->parent >= i || op_row(i)->depth != op_row(op_row(i)->parent)->depth + 1 ||
            op_row(i)->marker > i)
            return false;
    return true;
}

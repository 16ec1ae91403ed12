#include "analysis/grouping.h"

#include "base/text.h"
#include "encode/naming.h"

/* A name of nothing but slashes must not make a tree that is too deep to walk. */
enum { SCOPE_LENGTH_LIMIT = 1024 };

static struct op_row *top_row(struct summary *summary, const char *name)
{
    name = text_intern(name);
    return rows_place_op(&summary->ops, &summary->root, name, name);
}

static struct op_row *row_under(struct summary *summary, struct op_row *parent, const char *name)
{
    return rows_place_op(&summary->ops, parent, name,
                         parent == &summary->root ? name : text_printf("%s/%s", parent->row.title, name));
}

/* Makes a row for each part but the last of a name such as a/b/c, and leaves `*name` at that last part. */
static struct op_row *place_name_scopes(struct summary *summary, struct op_row *parent, const char **name)
{
    const char *part = *name;

    for (const char *slash; (slash = strchr(part, '/')) && slash - *name < SCOPE_LENGTH_LIMIT;
         part = slash + 1)
        parent = row_under(summary, parent, text_printf("%.*s", (int)(slash - part), part));
    *name = text_intern(part);
    return parent;
}

static struct op_row *place_under_name_scopes(struct summary *summary, struct op_row *parent,
                                              const char *name)
{
    parent = place_name_scopes(summary, parent, &name);
    return row_under(summary, parent, name);
}

static bool is_in_operator(const struct op *op)
{
    while (op && op->kind != OP_OPERATOR)
        op = op->parent;
    return op != NULL;
}

static struct placed_op place_by_type(struct summary *summary, const struct op *op, struct op_row *parent)
{
    if (*op->type)
        return (struct placed_op){top_row(summary, op->type), true};
    return (struct placed_op){is_in_operator(op) ? parent : top_row(summary, "(no operator)")};
}

static struct placed_op place_by_scope(struct summary *summary, const struct op *op, struct op_row *parent)
{
    const char *name = op->name;

    if (op->kind == OP_OPERATOR)
        parent = place_name_scopes(summary, parent, &name);
    if (!is_in_operator(op))
        return (struct placed_op){rows_place_op(&summary->ops, parent, op->name, op->path), true};
    return (struct placed_op){parent == &summary->root ? top_row(summary, "(no scope)") : parent};
}

static struct placed_op place_plainly(struct summary *summary, const struct op *op, struct op_row *parent)
{
    if (op->by_framework || op->kind == OP_POOL)
        return (struct placed_op){parent};
    const char *path = op->plain_path ? op->plain_path : op->path;
    return (struct placed_op){rows_place_op(&summary->ops, parent, op->parent ? op->name : path, path), true};
}

struct placed_op place_op(struct summary *summary, const struct profile *profile, const struct op *op,
                          struct op_row *parent)
{
    enum op_grouping grouping = summary->grouping;

    if (grouping == OPS_PLAIN)
        return place_plainly(summary, op, parent);
    if (op->kind == OP_POOL)
        return (struct placed_op){top_row(summary, CACHED_OP)};
    if (grouping == OPS_BY_LINE && op->kind != OP_TRACED)
        return (struct placed_op){&summary->root};
    if (grouping == OPS_BY_TYPE && (*op->type || profile->has_framework_ops))
        return place_by_type(summary, op, parent);
    if (grouping == OPS_BY_SCOPE && profile->has_framework_ops)
        return place_by_scope(summary, op, parent);
    if (((grouping == OPS_BY_SCOPE || grouping == OPS_AT_A_GLANCE) && op->kind == OP_TRACED) ||
        (grouping == OPS_AT_A_GLANCE && op->kind == OP_OPERATOR))
        return (struct placed_op){place_under_name_scopes(summary, parent, op->name), true};
    return (struct placed_op){rows_place_op(&summary->ops, parent, op->name, op->path), true};
}

static struct op_row *place_by_line(struct summary *summary, const struct site *site)
{
    const struct frame *frame = site_frame(site);

    if (!frame || !*frame->file)
        return top_row(summary, frame ? frame_short_function(frame) : "(unknown)");

    const char *path = text_printf("%s:%u", frame->file, frame->line);
    struct op_row *row = rows_find(&summary->ops, path, NULL);

    if (!row) {
        row = rows_place_op(&summary->ops, &summary->root,
                            text_printf("%s %s", frame_place(frame), frame_short_function(frame)), path);
        row->frame = frame;
    }
    return row;
}

/* NULL for a site that is neither. */
static const char *import_or_interpreter(const struct site *site)
{
    const struct stack *calls = site_calls(site);

    if (calls)
        return stack_is_importing(calls) ? "(imports)" : NULL;
    for (const struct stack *stack = site_machine_stack(site); stack; stack = stack->caller)
        if (frame_is_interpreters(stack->frame))
            return "(interpreter)";
    return NULL;
}

bool summary_takes(const struct summary *summary, const struct site *site)
{
    const char *only = summary->only_op;

    if (!only || (site->space->role != ROLE_DRIVER && path_is_within(site_op(site), only)))
        return true;
    return *only == '(' && (!site->op || !site->op->plain_path) &&
           g_strcmp0(import_or_interpreter(site), only) == 0;
}

struct op_row *place_site(struct summary *summary, const struct profile *profile, const struct site *site,
                          struct op_row *of_op, const char *name)
{
    enum op_grouping grouping = summary->grouping;
    const char *folded =
        grouping == OPS_AT_A_GLANCE && profile->has_calls && (!site->op || !site->op->plain_path)
            ? import_or_interpreter(site)
            : NULL;

    if (folded)
        return top_row(summary, folded);
    if (grouping == OPS_BY_LINE && profile->is_run && !site_is_region(site))
        return place_by_line(summary, site);
    if (of_op && of_op != &summary->root)
        return of_op;
    if (profile->has_framework_ops && (grouping == OPS_BY_TYPE || grouping == OPS_BY_SCOPE))
        return top_row(summary, grouping == OPS_BY_TYPE ? "(no operator)" : "(no scope)");
    return rows_place_op(&summary->ops, &summary->root, name, name);
}

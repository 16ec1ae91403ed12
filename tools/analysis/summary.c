#include "analysis/summary.h"

#include "analysis/notes.h"

static void free_process(void *process)
{
    g_free(((struct process_row *)process)->argv);
    g_free(process);
}

#define ALL_ROWS(summary)                                                                                 \
    {                                                                                                     \
        &(summary)->ops, &(summary)->sites, &(summary)->spaces, &(summary)->threads, &(summary)->kernels, \
            &(summary)->driver_calls, &(summary)->pieces                                                  \
    }

struct summary *summary_new(void)
{
    struct summary *summary = g_new0(struct summary, 1);
    struct rows *tables[] = ALL_ROWS(summary);

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        rows_init(tables[i]);
    summary->root.children = g_ptr_array_new();
    summary->processes = g_ptr_array_new_with_free_func(free_process);
    summary->notes = g_ptr_array_new();
    summary->complete = true;
    device_list_init(&summary->devices);
    return summary;
}

void summary_free(struct summary *summary)
{
    struct rows *tables[] = ALL_ROWS(summary);

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        rows_clear(tables[i]);
    g_ptr_array_unref(summary->root.children);
    g_ptr_array_unref(summary->processes);
    g_ptr_array_unref(summary->notes);
    g_clear_pointer(&summary->main, profile_unref);
    for (unsigned p = 0; p < PLACEMENTS; p++)
        g_clear_pointer(&summary->at_highest[p], profile_unref);
    device_list_clear(&summary->devices);
    g_free(summary);
}

int64_t summary_peak(const struct summary *summary, unsigned placement)
{
    return summary->highest[placement] ? summary->highest[placement]->peak[placement] : 0;
}

/* The peaks that the shim measured narrow the bounds that come from adding up sites. */
static void narrow_peak(const struct summary *summary, struct row *op, unsigned p)
{
    tally_cap_peak(&op->inclusive, p, summary_peak(summary, p));
    /* The shim's figures are by the placements that it recorded. */
    if (op->is_scope && !summary->software_is_host && op->scope_most[p] >= op->inclusive.peak_least[p]) {
        op->inclusive.peak_least[p] = MAX(op->inclusive.peak_least[p], op->scope_least[p]);
        tally_cap_peak(&op->inclusive, p, op->scope_most[p]);
    }
    if (!op->children)
        op->self.peak_least[p] = op->inclusive.peak_least[p];
    tally_cap_peak(&op->self, p, op->inclusive.peak_most[p]);
}

static void add_to_parent(const struct row *op)
{
    tally_add(&op->parent->inclusive, &op->inclusive);
    for (unsigned p = 0; p < PLACEMENTS; p++)
        op->parent->inclusive_nanos[p] += op->inclusive_nanos[p];
    for (unsigned i = 0; i < TF_SUMS; i++)
        op->parent->inclusive_tf[i] += op->inclusive_tf[i];
}

static void finish_op(const struct summary *summary, struct row *op)
{
    tally_add(&op->inclusive, &op->self);
    for (unsigned p = 0; p < PLACEMENTS; p++) {
        narrow_peak(summary, op, p);
        op->nanos[p] = op->is_scope ? MAX(op->nanos[p], 0) : op->nanos[p];
        op->inclusive_nanos[p] += op->nanos[p];
    }
    for (unsigned i = 0; i < TF_SUMS; i++)
        op->inclusive_tf[i] += op->tf[i];
    if (op->parent)
        add_to_parent(op);
}

/* A kernel that ran only inside scopes is still the op of the memory that it first used. */
static void finish_kernel(struct summary *summary, const struct row *kernel)
{
    struct row *op = rows_find(&summary->ops, kernel->name, NULL);

    if (!op || op->calls)
        return;
    if (op->self.allocs || op->children)
        op->calls = kernel->launches;
    else if (!op->inclusive_nanos[PLACEMENT_ACCELERATOR])
        rows_remove_op(&summary->ops, op);
}

void summary_finish(struct summary *summary)
{
    /* Children were made after their parents. */
    for (guint i = summary->ops.all->len; i-- > 0;)
        finish_op(summary, summary->ops.all->pdata[i]);
    finish_op(summary, &summary->root);

    EACH_POINTER(struct row, space, summary->spaces.all)
        space->self.peak_least[space->placement] = space->self.peak_most[space->placement] =
            space->scope_most[space->placement];
    EACH_POINTER(struct row, thread, summary->threads.all)
        for (unsigned p = 0; p < PLACEMENTS; p++)
            tally_cap_peak(&thread->self, p, summary_peak(summary, p));
    EACH_POINTER(struct row, kernel, summary->kernels.all)
        finish_kernel(summary, kernel);
    EACH_POINTER(struct row, op, summary->ops.all)
        if (!op->is_scope && op->self.allocs)
            op->calls = op->self.allocs;
    if (summary->main)
        notes_add_about_memory(summary->notes, summary->main);
}

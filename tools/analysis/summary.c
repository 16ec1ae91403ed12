#include "analysis/summary.h"

#include "analysis/inventories.h"
#include "analysis/notes.h"
#include "analysis/waste.h"

static void free_process(void *process)
{
    g_ptr_array_unref(((struct process_row *)process)->argv);
    g_free(process);
}

struct summary *summary_new(void)
{
    struct summary *summary = g_new0(struct summary, 1);

    rows_init(&summary->ops, sizeof(struct op_row), op_row_free);
    rows_init(&summary->sites, sizeof(struct site_row), g_free);
    rows_init(&summary->spaces, sizeof(struct space_row), g_free);
    rows_init(&summary->pieces, sizeof(struct piece_row), g_free);
    rows_init(&summary->threads, sizeof(struct row), g_free);
    rows_init(&summary->kernels, sizeof(struct row), g_free);
    rows_init(&summary->driver_calls, sizeof(struct row), g_free);
    summary->root.children = g_ptr_array_new();
    summary->processes = g_ptr_array_new_with_free_func(free_process);
    summary->notes = g_ptr_array_new();
    summary->deferred = g_ptr_array_new_with_free_func(summary_free_deferred);
    summary->waste = g_array_new(false, false, sizeof(struct waste));
    summary->main = profile_new("");
    summary->complete = true;
    device_list_init(&summary->devices);
    moments_init(&summary->moments);
    return summary;
}

void summary_free(struct summary *summary)
{
    struct rows *tables[] = {&summary->ops,     &summary->sites,   &summary->spaces,      &summary->pieces,
                             &summary->threads, &summary->kernels, &summary->driver_calls};

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        rows_clear(tables[i]);
    g_ptr_array_unref(summary->root.children);
    g_ptr_array_unref(summary->processes);
    g_ptr_array_unref(summary->notes);
    g_ptr_array_unref(summary->deferred);
    g_array_unref(summary->waste);
    profile_unref(summary->main);
    for (unsigned p = 0; p < PLACEMENTS; p++)
        g_clear_pointer(&summary->at_highest[p], profile_unref);
    g_clear_pointer(&summary->most_resident, profile_unref);
    moments_clear(&summary->moments);
    device_list_clear(&summary->devices);
    g_free(summary);
}

int64_t summary_peak(const struct summary *summary, unsigned placement)
{
    return summary->highest[placement] ? summary->highest[placement]->peak[placement] : 0;
}

unsigned summary_has(const struct summary *summary)
{
    bool uses_accelerator = tally_in(&summary->root.inclusive, ALLOCS, PLACEMENT_ACCELERATOR) ||
                            summary_peak(summary, PLACEMENT_ACCELERATOR) || summary->has_traces;

    if (!summary->processes->len)
        return HAS_ONLY_TRACES;
    return HAS_RUN |
           (summary_peak(summary, PLACEMENT_HOST) && summary_peak(summary, PLACEMENT_ACCELERATOR)
                ? HAS_TWO_PEAKS
                : 0) |
           (!summary->moments.any_had_history      ? 0
            : summary->moments.since.kind == NEVER ? HAS_HELD
                                                   : HAS_CHANGE) |
           (summary->format > 1 ? HAS_OUTPUT : 0) | (summary->has_framework_ops ? HAS_FRAMEWORK_OPS : 0) |
           (summary->has_framework_ops && !uses_accelerator ? HAS_FRAMEWORK_OPS_ON_HOST_ALONE : 0);
}

bool summary_shows_depth(const struct summary *summary, const struct op_row *op)
{
    unsigned depth = 0;

    for (; op->parent; op = op->parent)
        depth++;
    return !summary->depth || depth <= summary->depth;
}

GPtrArray *summary_step_rows(const struct summary *summary)
{
    const struct profile *profile = summary->main;

    if (!summary->only_op)
        return g_ptr_array_ref(profile->steps.rows);

    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    uint64_t every = inventory_step_spacing(profile->steps.count);

    for (uint64_t first = 1; first <= profile->steps.count && profile->format > 1; first += every) {
        uint64_t last = MIN(first + every - 1, profile->steps.count);
        g_autoptr(Inventory) inventory = inventory_at_step(profile, &last);
        struct step_row *row =
            PROFILE_ADD(rows, struct step_row, (int64_t)first, (int64_t)last, .end_nanos = inventory->nanos);

        EACH_ITEM(const struct holding, holding, inventory->sites)
            if (site_is_summed(holding->site) && summary_takes(summary, holding->site))
                row->live[space_placement(holding->site->space, summary->software_is_host)] += holding->bytes;
    }
    return rows;
}

GArray *summary_waste(const struct summary *summary)
{
    GArray *found = summary->format > 1 ? g_array_copy(summary->waste)
                                        : waste_of(summary->at_highest[PLACEMENT_ACCELERATOR]);

    for (guint i = found->len; summary->only_op && i-- > 0;)
        if (!path_is_within(g_array_index(found, struct waste, i).op, summary->only_op))
            g_array_remove_index(found, i);
    waste_sort(found);
    return found;
}

/* The peaks that the shim measured narrow the bounds that come from adding up sites. */
static void narrow_peak(const struct summary *summary, struct op_row *op, unsigned p)
{
    int64_t *least = &op->inclusive.of[PEAK_LEAST][p];

    tally_cap_peak(&op->inclusive, p, summary_peak(summary, p));
    /* The shim's figures are by the placements that it recorded. */
    if (op->is_scope && !summary->software_is_host && op->scope_most[p] >= *least) {
        *least = MAX(*least, op->scope_least[p]);
        tally_cap_peak(&op->inclusive, p, op->scope_most[p]);
    }
    if (!op->children)
        op->row.self.of[PEAK_LEAST][p] = *least;
    tally_cap_peak(&op->row.self, p, op->inclusive.of[PEAK_MOST][p]);
}

static void finish_op(const struct summary *summary, struct op_row *op)
{
    struct tally *self = &op->row.self;

    for (unsigned p = 0; p < PLACEMENTS; p++) {
        self->of[NANOS][p] = op->is_scope ? MAX(self->of[NANOS][p], 0) : self->of[NANOS][p];
        self->of[MICROS][p] = self->of[NANOS][p] / 1000;
    }
    tally_add(&op->inclusive, self);
    for (unsigned p = 0; p < PLACEMENTS; p++)
        narrow_peak(summary, op, p);
    if (op->parent)
        tally_add(&op->parent->inclusive, &op->inclusive);
}

/* A kernel that ran only inside scopes is still the op of the memory that it first used. */
static void finish_kernel(struct summary *summary, const struct row *kernel)
{
    struct op_row *op = rows_find(&summary->ops, kernel->title, NULL);

    if (!op || tally_of(&op->row.self, CALLS))
        return;
    if (tally_of(&op->row.self, ALLOCS) || op->children)
        *op->row.self.of[CALLS] = tally_of(&kernel->self, LAUNCHES);
    else if (!op->inclusive.of[NANOS][PLACEMENT_ACCELERATOR])
        rows_remove_op(&summary->ops, op);
}

static void finish_calls(struct op_row *op)
{
    struct tally *self = &op->row.self;

    if (!op->is_scope && tally_of(self, ALLOCS))
        *self->of[CALLS] = tally_of(self, ALLOCS);
    *op->inclusive.of[CALLS] = *self->of[CALLS];
    *op->inclusive.of[LAUNCHES] = *self->of[LAUNCHES];
}

static void finish_means(struct rows *rows)
{
    static const enum figure sums[] = {ALLOCS, TEMP, PERSISTENT, OUTPUT};

    EACH_POINTER(struct row, row, rows->all)
        for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
            for (unsigned p = 0; p < PLACEMENTS; p++)
                row->self.of[sums[i]][p] = (row->self.of[sums[i]][p] + PER_STEP_SCALE / 2) / PER_STEP_SCALE;
}

void summary_finish(struct summary *summary)
{
    struct rows *with_sums[] = {&summary->ops,    &summary->sites,   &summary->spaces,
                                &summary->pieces, &summary->threads, &summary->driver_calls};

    for (size_t i = 0; summary->per_step && i < G_N_ELEMENTS(with_sums); i++)
        finish_means(with_sums[i]);
    /* Children were made after their parents. */
    for (guint i = summary->ops.all->len; i-- > 0;)
        finish_op(summary, summary->ops.all->pdata[i]);
    finish_op(summary, &summary->root);
    EACH_POINTER(struct space_row, space, summary->spaces.all)
        space->row.self.of[PEAK_LEAST][space->placement] = space->row.self.of[PEAK_MOST][space->placement] =
            space->peak;
    EACH_POINTER(struct row, thread, summary->threads.all)
        for (unsigned p = 0; p < PLACEMENTS; p++)
            tally_cap_peak(&thread->self, p, summary_peak(summary, p));
    EACH_POINTER(struct row, kernel, summary->kernels.all)
        finish_kernel(summary, kernel);
    EACH_POINTER(struct op_row, op, summary->ops.all)
        finish_calls(op);
    if (summary->main->format == 1)
        notes_add_about_memory(summary->notes, summary->main);
}

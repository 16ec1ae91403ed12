/* Adds one profile into the rows of a summary. */
#include "analysis/grouping.h"
#include "analysis/notes.h"
#include "analysis/runtimes.h"
#include "analysis/summary.h"
#include "analysis/summary_processes.h"
#include "analysis/waste.h"
#include "encode/naming.h"

/* What is known while one profile is added. The arrays are by the indices of its lists. */
struct adding {
    struct summary *summary;
    struct profile *profile;
    struct process_row *process;
    struct op_row **ops;
    struct space_row **spaces;
    struct row **threads;
    struct deferred *deferred;
};

static void add_threads(struct adding *adding)
{
    EACH_POINTER(struct thread, thread, adding->profile->threads) {
        struct row *row = rows_place(&adding->summary->threads, thread->name, thread->name, NULL);

        *row->self.of[CALLS] += thread->merged;
        adding->threads[thread->index] = row;
    }
}

static struct op_row *row_of_op(const struct adding *adding, const struct op *op)
{
    return op ? adding->ops[op->index] : &adding->summary->root;
}

/* Makes a row for each part of a name such as a/b/c. */
static void add_scope_peaks(struct op_row *row, const struct process_row *process, const struct op *op)
{
    for (unsigned p = 0; p < PLACEMENTS; p++) {
        row->thread_peaks[p] = (row->process == process ? row->thread_peaks[p] : 0) + op->peak[p];
        row->scope_least[p] =
            MAX(row->scope_least[p], op->peak[p] - (p == PLACEMENT_HOST ? op->host_peak_excess : 0));
        row->scope_most[p] = MAX(row->scope_most[p], row->thread_peaks[p]);
    }
    row->process = process;
}

static bool takes_op(const struct summary *summary, const struct op *op)
{
    return !summary->only_op || (op && path_is_within(op->path, summary->only_op));
}

static void add_op(struct adding *adding, const struct op *op)
{
    if (!takes_op(adding->summary, op)) {
        adding->ops[op->index] = &adding->summary->root;
        return;
    }
    adding->summary->has_only_op = true;

    struct placed_op placed = place_op(adding->summary, adding->profile, op, row_of_op(adding, op->parent));
    struct op_row *row = adding->ops[op->index] = placed.row;
    struct tally *self = &row->row.self;

    adding->summary->has_scopes |= op->kind == OP_SCOPE;
    self->of[NANOS][PLACEMENT_HOST] += op->host_nanos;
    if (op_kind_is_scope(op->kind) && op->parent && takes_op(adding->summary, op->parent))
        row_of_op(adding, op->parent)->row.self.of[NANOS][PLACEMENT_HOST] -= op->host_nanos;
    if (!placed.is_own)
        return;
    row->is_scope |= op->kind != OP_TRACED;
    row->type = *op->type ? op->type : row->type;
    for (unsigned sum = 0; sum < TRACED_SUMS; sum++)
        *self->of[TRACED + sum] += op->traced[sum];
    if (op->kind != OP_BORROWED) {
        *self->of[CALLS] += op->calls;
        add_scope_peaks(row, adding->process, op);
    }
}

/* The time that the busiest thread spent in scopes. */
static void add_scoped_time(struct summary *summary, const struct profile *profile)
{
    g_autofree int64_t *thread_nanos = g_new0(int64_t, profile->threads->len);
    int64_t busiest = 0;

    EACH_POINTER(struct op, op, profile->ops) {
        if (op->thread && (op->kind == OP_BORROWED || !op->parent)) {
            thread_nanos[op->thread->index] += op->host_nanos;
            busiest = MAX(busiest, thread_nanos[op->thread->index]);
        }
    }
    summary->scoped_nanos += busiest;
    summary->wall_nanos += busiest ? profile->process.wall_nanos : 0;
}

static void tally_add_work(struct tally *tally, const struct work *work)
{
    *tally->of[LAUNCHES] += work->launches;
    tally->of[NANOS][PLACEMENT_ACCELERATOR] += work->device_nanos;
}

static void add_work(struct adding *adding, const struct work *work)
{
    struct row *kernel =
        *work->kernel ? rows_place(&adding->summary->kernels, work->kernel, work->kernel, NULL) : NULL;

    tally_add_work(&row_of_op(adding, work->op)->row.self, work);
    if (kernel)
        tally_add_work(&kernel->self, work);
}

static void add_spaces(struct adding *adding)
{
    struct summary *summary = adding->summary;
    int64_t driver_peak = 0;

    EACH_POINTER(struct space, space, adding->profile->spaces) {
        const void *where = space->device ? summary->devices.by_index[space->device->index]
                                          : GUINT_TO_POINTER(space->placement + 2 * space->role);
        struct space_row *row = adding->spaces[space->index] =
            rows_place(&summary->spaces, space->name, space->name, where);

        row->api = space->api;
        row->object = space->object;
        row->device = space_device_name(space);
        row->role = space->role;
        row->estimated = space->estimated;
        row->placement = space_placement(space, summary->software_is_host);
        row->peak = MAX(row->peak, space->peak);
        row->reserved = MAX(row->reserved, space->reserved);
        driver_peak += space->role == ROLE_DRIVER ? space->peak : 0;
    }
    summary->driver_peak = MAX(summary->driver_peak, driver_peak);
}

static void add_to_row(const struct adding *adding, void *row, const struct site *site)
{
    tally_add_site(&((struct row *)row)->self, site, adding->process,
                   adding->spaces[site->space->index]->placement);
}

static void add_to_site_row(const struct adding *adding, const struct site *site, const struct site *naming,
                            const char *op)
{
    const struct space_row *space = adding->spaces[site->space->index];
    const struct stack *stack =
        adding->summary->grouping == OPS_PLAIN ? site_machine_stack(naming) : site_stack(naming);
    struct site_row *row = rows_place(&adding->summary->sites, op, stack, space);

    row->has_other_ops |= row->row.title != op;
    if (!row->space || site->bytes > row->op_bytes) {
        row->op_bytes = site->bytes;
        row->name = site->name;
        row->row.title = op;
    }
    row->space = space;
    row->stack = stack;
    *row->row.self.of[CALLS] += site->allocs;
    add_to_row(adding, row, site);
}

/* A tensor of ggml's has a name of its own, and no op. */
static void add_to_piece_row(const struct adding *adding, const struct site *site, const char *op)
{
    const struct space_row *space = adding->spaces[site->space->index];
    const char *title = strcmp(site->space->name, GGML_POOL) == 0 && *site->name ? site->name : op;
    struct piece_row *row = rows_place(&adding->summary->pieces, title, title, space);

    row->space = space;
    *row->row.self.of[CALLS] += site->allocs;
    add_to_row(adding, row, site);
}

static void add_to_totals(const struct adding *adding, const struct site *site, const char *op)
{
    unsigned placement = adding->spaces[site->space->index]->placement;
    struct op_row *of_op = site->op ? row_of_op(adding, site->op) : NULL;

    struct op_row *row = place_site(adding->summary, adding->profile, site, of_op, op);

    add_to_row(adding, row, site);
    if (adding->summary->see_site)
        adding->summary->see_site(site, row, adding->summary->context);
    if (site->thread)
        add_to_row(adding, adding->threads[site->thread->index], site);
    adding->process->live[placement] += site->live_bytes;
    adding->summary->has_only_op = true;
}

static int64_t mean_of(int64_t sum, uint64_t steps)
{
    return steps ? (int64_t)MIN((double)sum * PER_STEP_SCALE / (double)steps, 0x1p62) : 0;
}

/* What was persistent and not there after the first step was allocated later. */
static struct site per_step(const struct site *site, uint64_t steps)
{
    const struct later_sums *later = &site->later;
    int64_t outliving = later->bytes - later->scratch_bytes;
    int64_t persistent = CLAMP(site->persistent_bytes - later->first_step_live, 0, outliving);
    struct site mean = *site;

    mean.allocs = mean_of(later->allocs, steps);
    mean.bytes = mean_of(later->bytes, steps);
    mean.persistent_bytes = mean_of(persistent, steps);
    mean.output_bytes = site->output_bytes ? mean_of(outliving, steps) - mean.persistent_bytes : 0;
    return mean;
}

static bool is_in_sums(const struct summary *summary, const struct site *site)
{
    return (summary->grouping == OPS_PLAIN ? site->space->role == ROLE_OWNED : site_is_summed(site)) &&
           !(summary->as_format_1 && (site->space->estimated || site_is_new_kind_of_mapping(site)));
}

static bool has_site_row(const struct summary *summary, const struct site *site)
{
    return (summary->moments.any_had_history ? site->held_bytes || site->held_allocs : site->allocs) &&
           (is_in_sums(summary, site) || site->space->role == ROLE_ALIAS);
}

static const char *op_of(const struct summary *summary, const struct site *site)
{
    return summary->grouping == OPS_PLAIN ? site_plain_op(site) : site_op(site);
}

static void add_site(const struct adding *adding, const struct site *whole)
{
    struct summary *summary = adding->summary;
    struct site shown = summary->per_step ? per_step(whole, minus_or_zero(adding->profile->steps.count, 1))
                                          : (struct site){0};
    const struct site *site = summary->per_step ? &shown : whole;
    unsigned role = site->space->role;
    const char *op = op_of(summary, site);

    prefetch_site_after(whole);
    adding->spaces[site->space->index]->has_mappings |= site->resident != NULL;
    add_to_row(adding, adding->spaces[site->space->index], site);
    if (is_in_sums(summary, site)) {
        add_to_totals(adding, site, op);
        adding->process->bytes[adding->spaces[site->space->index]->placement] += whole->bytes;
    } else if (role == ROLE_DRIVER) {
        add_to_row(adding, rows_place(&summary->driver_calls, op, op, NULL), site);
    } else if (role == ROLE_PIECE) {
        add_to_piece_row(adding, site, op);
    }
    if (summary->with_sites && has_site_row(summary, whole))
        add_to_site_row(adding, site, site, op);
    else if (adding->deferred && has_site_row(summary, whole))
        adding->deferred->of_site[whole->index] =
            (struct deferred_site){summary->defer_site(summary, whole), op};
}

static void add_leak(const struct adding *adding, const struct leak *leak)
{
    struct summary *summary = adding->summary;
    const struct site *site = leak->held ? leak->held : leak->site;
    struct site_row *row =
        summary->with_sites ? rows_find(&summary->sites, site_stack(site), adding->spaces[site->space->index])
                            : NULL;

    if (leak->kind == LEAK_UNRELEASED || leak->kind == LEAK_MAPPED || leak->kind == LEAK_THREAD) {
        summary->unreleased_objects += leak->count;
    } else if (leak->kind != LEAK_KEPT && !leak_is_runtimes(adding->profile, leak)) {
        summary->lost_blocks += leak->count;
        summary->lost_bytes += leak->bytes;
    }
    if (row)
        row->leaked_bytes += leak->bytes;
}

static struct deferred *defer_profile(struct summary *summary, const struct profile *profile)
{
    struct deferred *deferred = g_malloc0(sizeof *deferred + profile->sites->len * sizeof *deferred->of_site);

    deferred->sites = profile->sites;
    g_ptr_array_add(summary->deferred, deferred);
    return deferred;
}

void summary_free_deferred(void *deferred)
{
    struct adding *adding = ((struct deferred *)deferred)->adding;

    profile_unref(adding->profile);
    g_free(adding->spaces);
    g_free(adding);
    g_free(deferred);
}

void summary_add_deferred(const struct deferred *deferred, const struct site *site, const struct site *naming)
{
    add_to_site_row(deferred->adding, site, naming, deferred->of_site[site->index].op);
}

static void add_waste(struct summary *summary, const struct profile *profile)
{
    g_autoptr(GArray) waste = waste_of(profile);

    g_array_append_vals(summary->waste, waste->data, waste->len);
}

void summary_add(struct profile *profile, void *context)
{
    struct summary *summary = context;

    if (summary->software_is_host)
        profile_count_software_as_host(profile);
    if (summary->mappings_by_resident_bytes)
        profile_count_mappings_as_resident(profile);
    moments_add(&summary->moments, profile);
    g_autofree struct op_row **ops = g_new(struct op_row *, profile->ops->len);
    g_autofree struct space_row **spaces = g_new(struct space_row *, profile->spaces->len);
    g_autofree struct row **threads = g_new(struct row *, profile->threads->len);
    struct adding adding = {summary,
                            profile,
                            profile->is_run ? summary_add_process(summary, profile) : &summary->traces,
                            ops,
                            spaces,
                            threads,
                            summary->defer_site ? defer_profile(summary, profile) : NULL};

    summary->has_traces |= adding.process == &summary->traces;
    notes_add(summary->notes, profile);
    add_threads(&adding);
    device_list_add(&summary->devices, profile);
    EACH_POINTER(struct op, op, profile->ops)
        add_op(&adding, op);
    add_scoped_time(summary, profile);
    EACH_POINTER(struct work, work, profile->work)
        if (takes_op(summary, work->op))
            add_work(&adding, work);
    add_spaces(&adding);
    EACH_POINTER(struct site, site, profile->sites)
        if (!summary->without_sums && (site->allocs || site->bytes) && summary_takes(summary, site))
            add_site(&adding, site);
    EACH_POINTER(struct site, site, profile->cached)
        if (summary->grouping != OPS_PLAIN && summary_takes(summary, site))
            add_to_totals(&adding, site, site->op->name);
    EACH_POINTER(struct leak, leak, profile->leaks)
        if (summary_takes(summary, leak->site))
            add_leak(&adding, leak);
    if (summary->with_waste && profile->format > 1)
        add_waste(summary, profile);
    if (adding.deferred)
        adding.deferred->adding = g_memdup2(&(struct adding){summary, profile_ref(profile), adding.process,
                                                             .spaces = g_steal_pointer(&spaces)},
                                            sizeof adding);
}

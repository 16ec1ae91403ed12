/* A site grows if, after warm-up, the least that it holds at a step end rises from each third
 * of the run to the next. A cache that levels off, a bounded pool and a sawtooth do not. */
#include "analysis/finding.h"
#include "analysis/sampling.h"

enum { DEFAULT_STEPS_NEEDED = 12, STEPS_NEEDED_AFTER_WARMUP = 6, THIRDS = 3 };
enum { BYTES, OBJECTS, QUANTITIES };

/* One site's rows are merged over threads, ops and names, as changes from step to step. */
struct change {
    const void *stack;
    const char *op;
    guint space;
    const struct site *site;
    uint64_t step;
    int64_t by[QUANTITIES];
};

struct trend {
    int64_t least[THIRDS][QUANTITIES];
    int64_t last[QUANTITIES];
};

uint64_t growth_steps_needed(int64_t warmup)
{
    return warmup < 0 ? DEFAULT_STEPS_NEEDED : (uint64_t)warmup + STEPS_NEEDED_AFTER_WARMUP;
}

static bool same_site(const struct change *a, const struct change *b)
{
    return a->stack == b->stack && a->space == b->space;
}

static int by_site_and_step(gconstpointer first, gconstpointer second)
{
    const struct change *a = first;
    const struct change *b = second;

    if (a->stack != b->stack)
        return descending((intptr_t)a->stack, (intptr_t)b->stack);
    return a->space != b->space ? descending(a->space, b->space)
                                : descending((int64_t)b->step, (int64_t)a->step);
}

/* What an interpreter's imports leave is most of all rows, and their stacks are dear. */
static bool is_left_from_start(const struct profile *profile, guint row)
{
    const struct growth_row *rows = (const void *)profile->growth->data;

    return profile->has_calls && !rows[row].first_step && !rows[row].site->later.allocs &&
           (row + 1 == profile->growth->len || rows[row + 1].site != rows[row].site);
}

static GArray *list_changes(const struct profile *profile)
{
    const struct growth_row *rows = (const void *)profile->growth->data;
    GArray *changes = g_array_sized_new(false, false, sizeof(struct change), profile->growth->len);

    for (guint i = 0; i < profile->growth->len; i++) {
        if (is_left_from_start(profile, i))
            continue;

        const struct site *site = rows[i].site;
        const struct growth_row *before =
            i && rows[i - 1].site == site ? &rows[i - 1] : &(struct growth_row){0};
        const char *op = site_op(site);
        struct change change = {
            .stack = site->space->role == ROLE_DRIVER ? (const void *)op : site_stack(site),
            .op = op,
            .space = site->space->index,
            .site = site,
            .step = rows[i].first_step,
            .by = {rows[i].bytes - before->bytes, rows[i].objects - before->objects},
        };

        g_array_append_val(changes, change);
    }
    return changes;
}

/* `bounds` are the first steps of the thirds, and the end. */
static struct trend trend_of(const struct change *change, const struct change *end,
                             const uint64_t bounds[THIRDS + 1])
{
    struct trend trend = {0};

    for (int third = 0; third < THIRDS; third++) {
        for (uint64_t step = bounds[third]; step < bounds[third + 1];
             step = change < end ? change->step : UINT64_MAX) {
            for (; change < end && change->step <= step; change++)
                for (int q = 0; q < QUANTITIES; q++)
                    trend.last[q] += change->by[q];
            for (int q = 0; q < QUANTITIES; q++)
                trend.least[third][q] =
                    step == bounds[third] ? trend.last[q] : MIN(trend.least[third][q], trend.last[q]);
        }
    }
    return trend;
}

static bool rises(const struct trend *trend, int quantity)
{
    return trend->least[0][quantity] < trend->least[1][quantity] &&
           trend->least[1][quantity] < trend->least[2][quantity];
}

static bool grows(const struct profile *profile, const struct site *site, const struct trend *trend)
{
    uint64_t interval = strcmp(site->space->object, "block") == 0 ? profile->process.sample_interval : 0;
    int64_t typical = trend->last[BYTES] / MAX(trend->last[OBJECTS], 1);

    if (!interval || (uint64_t)typical >= interval)
        return rises(trend, BYTES) || rises(trend, OBJECTS);
    return rises(trend, BYTES) && trend->least[2][BYTES] - trend->least[0][BYTES] >
                                      sampling_margin(interval, trend->least[2][BYTES]);
}

/* A damaged file can give a rate that no integer holds. */
static int64_t whole(double rate)
{
    return (int64_t)CLAMP(rate, -0x1p62, 0x1p62);
}

/* "0.25", "12.5", "1,500". */
static const char *rate_text(double rate)
{
    return fabs(rate) < 100 ? text_printf("%.3g", rate) : count_text(whole(round(rate)));
}

static struct finding *report(const struct profile *profile, const struct site *site,
                              const struct trend *trend, uint64_t steps)
{
    bool is_drivers = site->space->role == ROLE_DRIVER;
    struct finding *finding =
        finding_at_site(is_drivers ? FINDING_DRIVER_GROWTH : FINDING_GROWTH, profile, site);

    finding->bytes = trend->last[BYTES];
    finding->count = trend->last[OBJECTS];
    finding->bytes_per_step = (double)(trend->least[2][BYTES] - trend->least[0][BYTES]) / (double)steps;
    finding->objects_per_step = (double)(trend->least[2][OBJECTS] - trend->least[0][OBJECTS]) / (double)steps;
    finding->message = text_printf(
        "%s%s grows by %s%s object%s a step, to %s%s.", is_drivers ? "The driver's own memory in " : "",
        finding_source(finding),
        finding->bytes ? text_printf("%s and ", size_text(whole(finding->bytes_per_step))) : "",
        rate_text(finding->objects_per_step), strcmp(rate_text(finding->objects_per_step), "1") ? "s" : "",
        finding->bytes ? text_printf("%s in ", size_text(finding->bytes)) : "", finding_subject(finding));
    return finding;
}

struct search {
    const struct profile *profile;
    uint64_t bounds[THIRDS + 1];
    GPtrArray *found;
};

/* The finding for these changes, which are in order of step, or NULL if they are no growth. */
static struct finding *judge(const struct search *search, const struct change *first,
                             const struct change *end)
{
    struct trend trend = trend_of(first, end, search->bounds);

    return grows(search->profile, end[-1].site, &trend)
               ? report(search->profile, end[-1].site, &trend, search->bounds[2] - search->bounds[0])
               : NULL;
}

static int by_op_and_step(const void *first, const void *second)
{
    const struct change *a = first;
    const struct change *b = second;

    return a->op != b->op ? strcmp(a->op, b->op) : descending((int64_t)b->step, (int64_t)a->step);
}

/* An interpreter's ops share their stacks, so the ops that grow are named, with their own bytes.
 * Where each step has an op of its own, only the whole grows. */
static bool judge_site(const struct search *search, struct change *first, struct change *end)
{
    g_autofree struct finding *whole_site = judge(search, first, end);
    guint before = search->found->len;

    if (!whole_site)
        return false;
    qsort(first, (size_t)(end - first), sizeof *first, by_op_and_step);
    for (struct change *next = first; first < end; first = next) {
        while (next < end && next->op == first->op)
            next++;

        struct finding *of_op = judge(search, first, next);
        if (of_op)
            g_ptr_array_add(search->found, of_op);
    }
    if (search->found->len == before)
        g_ptr_array_add(search->found, g_steal_pointer(&whole_site));
    return true;
}

/* Leaves in `changes` those of the sites that do not grow. */
static void judge_sites(const struct search *search, GArray *changes)
{
    struct change *all = (struct change *)changes->data;
    guint kept = 0;

    g_array_sort(changes, by_site_and_step);
    for (guint first = 0, end = 0; first < changes->len; first = end) {
        while (end < changes->len && same_site(&all[end], &all[first]))
            end++;
        if (!judge_site(search, all + first, all + end)) {
            memmove(all + kept, all + first, (end - first) * sizeof *all);
            kept += end - first;
        }
    }
    g_array_set_size(changes, kept);
}

/* An arena counts for whichever line needed a new one, so what grows may be spread over many lines, none of
 * which does. */
static void judge_across_lines(const struct search *search, GArray *changes)
{
    guint before = search->found->len;

    for (guint i = 0; i < changes->len; i++) {
        struct change *change = &g_array_index(changes, struct change, i);
        const struct stack *stack = site_machine_stack(change->site);
        bool is_arena =
            stack && frame_is_interpreters(stack->frame) && strcmp(change->site->space->name, "mmap") == 0;

        if (change->site->space->role != ROLE_DRIVER)
            change->stack = is_arena ? NULL : stack;
    }
    judge_sites(search, changes);
    for (guint i = before; i < search->found->len; i++) {
        struct finding *finding = search->found->pdata[i];

        finding->message = text_printf("%s That is the sum over several Python lines, of which this is the "
                                       "latest; PYTHONMALLOC=malloc may tell them apart.",
                                       finding->message);
    }
}

void find_growth(const struct profile *profile, int64_t warmup, GPtrArray *found)
{
    g_autoptr(GArray) changes = list_changes(profile);
    uint64_t steps = profile->steps.count;
    uint64_t start = warmup < 0 ? steps / 4 : (uint64_t)warmup;
    struct search search = {
        profile, {start, start + (steps - start) / 3, start + (steps - start) * 2 / 3, steps}, found};

    judge_sites(&search, changes);
    if (profile->has_calls)
        judge_across_lines(&search, changes);
}

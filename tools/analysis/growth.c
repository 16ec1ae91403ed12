/* The sites that keep growing from step to step. */
#include "analysis/finding.h"
#include "analysis/rules.h"
#include "analysis/runtimes.h"
#include "analysis/sampling.h"
#include "analysis/trend.h"
#include "base/text.h"

enum { DEFAULT_GROWTH_FLOOR = 1 << 10, DEFAULT_STEPS_NEEDED = 12, STEPS_NEEDED_AFTER_WARMUP = 6 };
/* An allocator touches a few new pages of an arena now and then, with no more bytes in use. */
enum { DEFAULT_PAGES_FLOOR = 32 << 10 };
enum { BYTES, OBJECTS, QUANTITIES };

/* One site's rows are merged over threads, ops and names, as changes from step to step. */
struct change {
    const void *stack;
    const char *op;
    guint space;
    const struct site *site;
    uint64_t step;
    int64_t by[QUANTITIES], above_by[QUANTITIES];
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
        /* Mappings are judged by the site of their resident bytes. */
        if (is_left_from_start(profile, i) || rows[i].site->resident)
            continue;

        const struct site *site = rows[i].site;
        const struct growth_row *before =
            i && rows[i - 1].site == site ? &rows[i - 1] : &(struct growth_row){0};
        const char *op = site_op(site);
        struct change change = {
            .stack = site->space->role == ROLE_DRIVER ? (const void *)op : site_source(profile, site),
            .op = op,
            .space = site->space->index,
            .site = site,
            .step = rows[i].first_step,
            .by = {rows[i].bytes - before->bytes, rows[i].objects - before->objects},
            .above_by = {rows[i].bytes_above - before->bytes_above,
                         rows[i].objects_above - before->objects_above},
        };

        g_array_append_val(changes, change);
    }
    return changes;
}

static GArray *stretches_of(const struct change *change, const struct change *end, int quantity)
{
    GArray *stretches = g_array_sized_new(false, false, sizeof(struct stretch), (guint)(end - change));
    struct stretch level = {0};

    for (; change < end; change++) {
        level = (struct stretch){change->step, level.least + change->by[quantity],
                                 level.most + change->by[quantity] + change->above_by[quantity]};
        g_array_append_val(stretches, level);
    }
    return stretches;
}

struct search {
    const struct profile *profile;
    struct trend_rule rule;
    int64_t pages_floor; /* for the resident bytes of mappings */
    int64_t cache_floor; /* for a framework's own cache */
    GPtrArray *found;
    bool is_across_lines;
};

static int64_t floor_for_blocks(const struct search *search, const struct site *site)
{
    return site_is_runtimes_cache(site) ? search->cache_floor : search->rule.floor;
}

static int64_t floor_for(const struct search *search, const struct site *site)
{
    return site->space->role == ROLE_RESIDENT ? search->pages_floor : floor_for_blocks(search, site);
}

/* What sampling cannot explain. */
static int64_t sampling_floor(const struct profile *profile, const struct site *site,
                              const struct trend trends[QUANTITIES])
{
    uint64_t interval = strcmp(site->space->object, "block") == 0 ? profile->process.sample_interval : 0;
    int64_t typical = trends[BYTES].last / MAX(trends[OBJECTS].last, 1);

    return interval && (uint64_t)typical < interval ? sampling_margin(interval, trends[BYTES].last) : 0;
}

static bool grows_above(const struct search *search, const GArray *bytes, int64_t floor)
{
    struct trend_rule rule = search->rule;

    rule.floor = floor;
    return trend_of(bytes, rule).grows;
}

/* FINDING_GROWTH, FINDING_SMALL_GROWTH, or FINDING_KINDS for none. `trends` are those with no floor. */
static enum finding_kind kind_of(const struct search *search, const struct site *site, const GArray *bytes,
                                 const struct trend trends[QUANTITIES])
{
    int64_t floor = floor_for_blocks(search, site);
    int64_t noise = sampling_floor(search->profile, site, trends);
    bool counts_handles = !text_in_list(site->space->object, TEXTS("block", "piece"));

    if (noise)
        return grows_above(search, bytes, MAX(floor, noise)) ? FINDING_GROWTH : FINDING_KINDS;
    if (grows_above(search, bytes, floor_for(search, site)) ||
        (trends[OBJECTS].grows && (counts_handles || !floor || trends[BYTES].rise > 2 * floor)))
        return FINDING_GROWTH;
    if (site->space->role == ROLE_RESIDENT)
        return grows_above(search, bytes, floor) ? FINDING_SMALL_GROWTH : FINDING_KINDS;
    return trends[BYTES].grows || trends[OBJECTS].grows ? FINDING_SMALL_GROWTH : FINDING_KINDS;
}

/* "0.25", "12.5", "1,500". */
static const char *rate_text(double rate)
{
    return fabs(rate) < 100 ? text_printf("%.3g", rate) : count_text(whole_number(round(rate)));
}

static struct finding *report(const struct search *search, const struct site *site,
                              const struct trend trends[QUANTITIES], enum finding_kind kind)
{
    bool is_drivers = site->space->role == ROLE_DRIVER;
    struct finding *finding =
        finding_at_site(is_drivers ? FINDING_DRIVER_GROWTH : kind, search->profile, site);
    const char *advice =
        kind == FINDING_SMALL_GROWTH
            ? text_printf(" That rise is too little to tell from the floor of %s: run it for "
                          "longer, or lower --growth-floor.",
                          size_text(floor_for(search, site)))
            : "";

    finding->is_timed_import =
        search->profile->steps.rule == STEP_TIME && stack_is_importing(site_calls(site));
    finding->bytes = trends[BYTES].last;
    finding->count = trends[OBJECTS].last;
    finding->bytes_per_step = trends[BYTES].per_step;
    finding->objects_per_step = trends[OBJECTS].per_step;
    if (site->space->role == ROLE_RESIDENT) {
        finding->message =
            text_printf("The resident memory of %s from %s grows by %s a step, to %s.%s",
                        counted_text(finding->count, "mapping"), finding_source(finding),
                        size_text(whole_number(finding->bytes_per_step)), size_text(finding->bytes), advice);
        return finding;
    }
    finding->message = text_printf(
        "%s%s grows by %s%s object%s a step, to %s%s.%s", is_drivers ? "The driver's own memory in " : "",
        finding_source(finding),
        finding->bytes ? text_printf("%s and ", size_text(whole_number(finding->bytes_per_step))) : "",
        rate_text(finding->objects_per_step), strcmp(rate_text(finding->objects_per_step), "1") ? "s" : "",
        finding->bytes ? text_printf("%s in ", size_text(finding->bytes)) : "", finding_subject(finding),
        advice);
    return finding;
}

static void fill_series(struct finding *finding, const GArray *stretches, uint64_t steps)
{
    EACH_ITEM(const struct stretch, stretch, stretches)
        for (uint64_t point = MIN(stretch->first_step, steps) * SERIES_POINTS / MAX(steps, 1);
             point < SERIES_POINTS; point++)
            finding->series[point] = stretch->least;
}

/* Under an interpreter a site is judged twice. Blocks get their note by line, and pages as a sum. */
static bool notes_small_growth(const struct search *search, const struct site *site)
{
    unsigned role = site->space->role;

    return role != ROLE_DRIVER &&
           (!search->profile->has_calls || search->is_across_lines == (role == ROLE_RESIDENT));
}

/* The finding for these changes, which are in order of step, or NULL if they are no growth. */
static struct finding *judge(const struct search *search, const struct change *first,
                             const struct change *end)
{
    g_autoptr(GArray) bytes = stretches_of(first, end, BYTES);
    g_autoptr(GArray) objects = stretches_of(first, end, OBJECTS);
    struct trend_rule no_floor = {search->rule.steps, search->rule.warmup, 0, search->rule.of_format_1};
    struct trend trends[QUANTITIES] = {trend_of(bytes, no_floor), trend_of(objects, no_floor)};
    const struct site *site = end[-1].site;
    enum finding_kind kind = kind_of(search, site, bytes, trends);

    if (kind == FINDING_KINDS || (kind == FINDING_SMALL_GROWTH && !notes_small_growth(search, site)))
        return NULL;

    struct finding *finding = report(search, site, trends, kind);

    fill_series(finding, finding->bytes ? bytes : objects, search->rule.steps);
    return finding;
}

static int by_op_and_step(const void *first, const void *second)
{
    const struct change *a = first;
    const struct change *b = second;

    return a->op != b->op ? strcmp(a->op, b->op) : descending((int64_t)b->step, (int64_t)a->step);
}

/* Adds the finding for these changes, if it is growth. */
static bool add_if_like(const struct search *search, const struct finding *whole, const struct change *first,
                        const struct change *end)
{
    g_autofree struct finding *finding = first < end ? judge(search, first, end) : NULL;

    if (!finding || finding->kind != whole->kind)
        return false;
    g_ptr_array_add(search->found, g_steal_pointer(&finding));
    return true;
}

/* Moves the changes of the ops that do not grow alone to the front, and returns their end. */
static struct change *judge_ops(const struct search *search, const struct finding *whole,
                                struct change *first, struct change *end)
{
    struct change *rest = first;

    qsort(first, (size_t)(end - first), sizeof *first, by_op_and_step);
    for (struct change *next = first; first < end; first = next) {
        while (next < end && next->op == first->op)
            next++;
        if (add_if_like(search, whole, first, next))
            continue;
        memmove(rest, first, (size_t)(next - first) * sizeof *first);
        rest += next - first;
    }
    return rest;
}

/* An interpreter's ops share their stacks, so the ops that grow are named, with their own bytes.
 * Where each step has an op of its own, only their sum grows. */
static bool judge_site(const struct search *search, struct change *first, struct change *end)
{
    g_autofree struct finding *whole_site = judge(search, first, end);

    if (!whole_site)
        return false;
    if (whole_site->kind == FINDING_SMALL_GROWTH) {
        g_ptr_array_add(search->found, g_steal_pointer(&whole_site));
        return false;
    }

    struct change *rest = judge_ops(search, whole_site, first, end);

    if (rest == end) {
        g_ptr_array_add(search->found, g_steal_pointer(&whole_site));
    } else if (!search->rule.of_format_1) {
        qsort(first, (size_t)(rest - first), sizeof *first, by_site_and_step);
        add_if_like(search, whole_site, first, rest);
    }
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
static void judge_across_lines(struct search *search, GArray *changes)
{
    guint before = search->found->len;

    search->is_across_lines = true;
    for (guint i = 0; i < changes->len; i++) {
        struct change *change = &g_array_index(changes, struct change, i);
        const struct stack *stack = site_machine_stack(change->site);
        bool is_arena =
            stack && frame_is_interpreters(stack->frame) && change->site->space->role == ROLE_RESIDENT;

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

void find_growth(const struct profile *profile, const struct rules *rules, GPtrArray *found)
{
    g_autoptr(GArray) changes = list_changes(profile);
    bool of_format_1 = profile->format == 1;
    int64_t floor = rules->growth_floor >= 0 ? rules->growth_floor : of_format_1 ? 0 : DEFAULT_GROWTH_FLOOR;
    int64_t pages_floor = rules->growth_floor >= 0 ? floor : DEFAULT_PAGES_FLOOR;
    int64_t cache_floor = rules->growth_floor >= 0 ? floor : RUNTIME_LEAK_LIMIT;
    struct search search = {profile,     {profile->steps.count, rules->warmup, floor, of_format_1},
                            pages_floor, cache_floor,
                            found,       false};

    judge_sites(&search, changes);
    if (profile->has_calls)
        judge_across_lines(&search, changes);
}

#include "analysis/limits.h"

#include "analysis/diff.h"
#include "analysis/resident.h"
#include "analysis/sampling.h"

enum { LOCATED_LIMIT = 100 };

static int64_t weight_of(const struct site_row *site)
{
    return tally_of(&site->row.self, AT_PEAK) + tally_of(&site->row.self, PEAK_MOST);
}

/* The site that held most at the peak is the place to start. */
static void point_at_largest_site(struct finding *finding, const struct summary *summary, const char *op,
                                  unsigned placement)
{
    const struct site_row *largest = NULL;

    EACH_POINTER(struct site_row, site, summary->sites.all)
        if (role_is_summed(site->space->role) && (!*op || path_is_within(site->row.title, op)) &&
            (placement == BOTH_PLACEMENTS || site->space->placement == placement) &&
            (!largest || weight_of(site) > weight_of(largest)))
            largest = site;
    finding->op = op;
    finding->api = largest ? largest->space->api : "host";
    finding->object = largest ? largest->space->object : "block";
    finding->stack = largest ? largest->stack : NULL;
}

static struct finding *add_excess(struct check *check, enum finding_kind kind, const char *op,
                                  unsigned placement, int64_t bytes, int64_t limit)
{

    struct finding *finding = finding_new(kind, NULL, "");

    finding->count = 1;
    finding->bytes = bytes;
    finding->limit = limit;
    finding->op = op;
    check->regressions += kind == FINDING_REGRESSION;
    if (check->excesses++ < LOCATED_LIMIT)
        point_at_largest_site(
            finding, check->plain && rows_find(&check->plain->ops, op, NULL) ? check->plain : check->summary,
            op, placement);
    g_ptr_array_add(check->findings, finding);
    return finding;
}

static int64_t margin(const struct summary *summary, unsigned placement, int64_t bytes)
{
    return placement == PLACEMENT_ACCELERATOR ? 0 : sampling_margin(summary->sample_interval, bytes);
}

static struct finding *exceed_budget(struct check *check, const char *what, const char *op,
                                     unsigned placement, int64_t bytes, int64_t limit)
{
    struct finding *finding = add_excess(check, FINDING_BUDGET, op, placement, bytes, limit);

    finding->message = text_printf("%s is %s, over its budget of %s by %s.", what, size_text(bytes),
                                   size_text(limit), counted_text(bytes - limit, "byte"));
    return finding;
}

/* Whether `bytes` is over the limit by more than sampling can explain. Less than that gets a note. */
static bool is_over(struct check *check, const char *what, unsigned placement, int64_t bytes, int64_t limit)
{
    int64_t allowed = margin(check->summary, placement, bytes);

    if (bytes > limit && bytes - allowed <= limit)
        check_remark(
            check, text_printf(
                       "%s is about %s, over its budget of %s, but passes because sampling may be off by %s. "
                       "Use a smaller --host sample:BYTES to tell.",
                       what, size_text(bytes), size_text(limit), size_text(allowed)));
    return bytes - allowed > limit;
}

static void set_process(struct finding *finding, const struct process_row *process)
{
    finding->process = process->label;
    finding->pid = process->pid;
    finding->rank = process->rank;
}

static void check_rss(struct check *check, const struct process_row *process, int64_t limit)
{
    const struct resident *resident = &process->resident;

    if (!resident->peak)
        check_lacks(
            check,
            text_printf(
                "The profile of %s has no figures for RSS: it is of format 1, or /proc could not be read.",
                process->label));
    if (resident->own_peak <= limit)
        return;

    struct finding *finding =
        exceed_budget(check, text_printf("The peak RSS of %s, without memprof's own,", process->label), "",
                      PLACEMENT_HOST, resident->own_peak, limit);

    set_process(finding, process);
    if (resident->at_peak.rss)
        finding->message = text_printf("%s At its highest reading, %s: %s.", finding->message,
                                       size_text(resident->at_peak.rss), parts_text(&resident->at_peak));
}

static void check_peak(struct check *check, unsigned placement, int64_t limit)
{
    const struct summary *summary = check->summary;
    /* A trace records no peak. All that it allocated is the most that one can be. */
    int64_t sum = summary->traces.bytes[placement];

    EACH_POINTER(struct process_row, process, summary->processes) {
        const char *what = text_printf("The %s peak of %s", placement_text(placement), process->label);

        int64_t error = placement == PLACEMENT_HOST ? process->host_peak_error : 0;

        if (process->peak[placement] <= limit && process->peak[placement] + error > limit)
            check_lacks(check, text_printf("%s is between %s and %s, since its threads count apart, and the "
                                           "budget lies between. Raise it above that.",
                                           what, size_text(process->peak[placement]),
                                           size_text(process->peak[placement] + error)));
        else if (placement == PLACEMENT_HOST && process->peak[placement] <= limit &&
                 process->peak[placement] + process->unread_bytes > limit)
            check_lacks(
                check,
                text_printf(
                    "%s is between %s and %s, since its mappings were not read at the very peak of RSS, and "
                    "the budget lies between. Raise it above that, or use --max-rss.",
                    what, size_text(process->peak[placement]),
                    size_text(process->peak[placement] + process->unread_bytes)));
        if (is_over(check, what, placement, process->peak[placement], limit))
            set_process(exceed_budget(check, what, "", placement, process->peak[placement], limit), process);
    }
    if (sum > limit)
        exceed_budget(check,
                      text_printf("The sum of %s bytes, which stands for the peak in a TensorFlow file,",
                                  placement_text(placement)),
                      "", placement, sum, limit);
}

struct bounds {
    int64_t least, most;
};

static struct bounds peak_bounds(const struct op_row *op, unsigned placement)
{
    const struct tally *tally = &op->inclusive;
    const int64_t *least = tally->of[PEAK_LEAST];

    /* Only a traced op has bytes with no count of allocations. */
    if (!tally_of(tally, ALLOCS) && !tally_of(tally, PEAK_MOST)) {
        int64_t sum = placement == BOTH_PLACEMENTS ? tally_of(tally, TRACED + TRACED_PEAK)
                                                   : tally_bytes_in(tally, placement);

        return (struct bounds){sum, sum};
    }
    return (struct bounds){placement == BOTH_PLACEMENTS
                               ? MAX(least[PLACEMENT_HOST], least[PLACEMENT_ACCELERATOR])
                               : least[placement],
                           tally_in(tally, PEAK_MOST, placement)};
}

static void check_op(struct check *check, const struct op_row *op, const struct op_limit *limit)
{
    struct bounds peak = peak_bounds(op, limit->placement);
    const char *what =
        limit->placement == BOTH_PLACEMENTS
            ? text_printf("The peak of %s", op->row.title)
            : text_printf("The %s peak of %s", placement_text(limit->placement), op->row.title);

    if (is_over(check, what, limit->placement, peak.least, limit->bytes))
        exceed_budget(check, what, op->row.title, limit->placement, peak.least, limit->bytes);
    else if (peak.most - margin(check->summary, limit->placement, peak.most) > limit->bytes)
        check_lacks(check, text_printf("%s is between %s and %s, as its parts peak at different times. Limit "
                                       "one placement, or put it in a scope.",
                                       what, size_text(peak.least), size_text(peak.most)));
}

static bool limit_names(const struct op_limit *limit, const struct op_row *op)
{
    return g_pattern_match_simple(limit->op, op->row.title) || g_pattern_match_simple(limit->op, op->name);
}

/* An op under its plain name is often more than it is under the same name today, so it goes first. Returns
 * whether there was such an op. */
static bool check_op_limit(struct check *check, const struct op_limit *limit)
{
    bool found = false;

    for (guint i = 0; check->plain && i < check->plain->ops.all->len; i++) {
        const struct op_row *op = check->plain->ops.all->pdata[i];

        if (limit_names(limit, op)) {
            found = true;
            check_op(check, op, limit);
        }
    }
    EACH_POINTER(struct op_row, op, check->summary->ops.all) {
        const struct op_row *plain = check->plain ? rows_find(&check->plain->ops, op->row.title, NULL) : NULL;
        bool is_judged =
            plain && peak_bounds(plain, limit->placement).least >= peak_bounds(op, limit->placement).least &&
            peak_bounds(plain, limit->placement).most >= peak_bounds(op, limit->placement).most;

        if (limit_names(limit, op) && !is_judged) {
            found = true;
            check_op(check, op, limit);
        }
    }
    return found;
}

void check_budgets(struct check *check)
{
    for (unsigned p = 0; p < PLACEMENTS; p++)
        if (check->rules->max_peak[p] >= 0)
            check_peak(check, p, check->rules->max_peak[p]);
    EACH_POINTER(struct process_row, process, check->summary->processes)
        if (check->rules->max_rss >= 0)
            check_rss(check, process, check->rules->max_rss);

    for (guint i = 0; i < check->rules->op_limits->len; i++) {
        const struct op_limit *limit = &g_array_index(check->rules->op_limits, struct op_limit, i);

        if (!check_op_limit(check, limit))
            check_lacks(
                check,
                text_printf("No op is named %s, so its budget says nothing. `memprof view` lists the ops.",
                            limit->op));
    }
}

/* One figure of a baseline and of the run. */
struct comparison {
    struct check *check;
    const struct diff *diff;
    const char *op; /* empty for the totals */
    unsigned placement;
};

enum compared { PEAK, LIVE_AT_EXIT, ALLOCATED };

static int64_t compared_figure(const struct tally *tally, enum compared figure, unsigned placement)
{
    if (figure == ALLOCATED)
        return tally_bytes_in(tally, placement);
    return tally->of[figure == PEAK ? PEAK_MOST : LIVE][placement];
}

static void point_at_site_that_rose(struct finding *finding, struct comparison in, enum compared figure)
{
    int64_t most = 0;

    EACH_POINTER(struct change, change, in.diff->sites) {
        int64_t rise = compared_figure(&change->new, figure, in.placement) -
                       compared_figure(&change->old, figure, in.placement);

        if (rise > most && (!*in.op || path_is_within(change->op, in.op))) {
            most = rise;
            finding->stack = change->stack;
            finding->api = change->api;
            finding->rising_op = change->op;
        }
    }
    if (most)
        finding->message = text_printf(
            "%s The site that rose most, by %s, is %s.", finding->message, size_text(most),
            g_str_equal(in.op, finding->rising_op) ? "its own" : text_printf("in %s", finding->rising_op));
}

static int64_t allowed_rise(struct comparison in, int64_t old, int64_t new)
{
    const struct rules *rules = in.check->rules;

    return MAX((int64_t)CLAMP((double)old * rules->tolerance, 0, 0x1p62), rules->floor) +
           margin(in.check->summary, in.placement, new) + margin(rules->baseline, in.placement, old);
}

/* True if it has regressed. */
static bool compare(struct comparison in, enum compared figure, int64_t old, int64_t new)
{
    static const char *const names[] = {"peak", "bytes live at exit", "bytes allocated"};
    struct check *check = in.check;
    int64_t allowed = allowed_rise(in, old, new);

    if (new - old <= allowed)
        return false;

    struct finding *finding =
        add_excess(check, FINDING_REGRESSION, in.op, in.placement, new - old, old + allowed);

    finding->message = text_printf("The %s %s%s rose by %s, from %s to %s.", placement_text(in.placement),
                                   names[figure], *in.op ? text_printf(" of %s", in.op) : "",
                                   size_text(new - old), size_text(old), size_text(new));
    if (check->summary->format > 1 && check->excesses <= LOCATED_LIMIT)
        point_at_site_that_rose(finding, in, figure);
    return true;
}

/* How much higher a peak may have been than its figure. */
static int64_t unread_at_peak(const struct summary *summary, unsigned placement)
{
    return placement == PLACEMENT_HOST && summary->highest[placement]
               ? summary->highest[placement]->unread_bytes
               : 0;
}

static void compare_peaks(struct comparison in, const struct summary *baseline, const struct summary *summary)
{
    int64_t old = summary_peak(baseline, in.placement) + unread_at_peak(baseline, in.placement);
    int64_t new = summary_peak(summary, in.placement);
    int64_t most = new + (baseline->format > 1 ? unread_at_peak(summary, in.placement) : 0);

    if (!compare(in, PEAK, old, new) && most - old > allowed_rise(in, old, most))
        check_lacks(
            in.check,
            text_printf("The host peak is between %s and %s, since its mappings were not read at the "
                        "very peak of RSS, and the baseline's %s allows only part of that. Use --max-rss.",
                        size_text(new), size_text(most), size_text(old)));
}

static void compare_tallies(struct comparison in, const struct tally *old, const struct tally *new)
{
    for (enum compared figure = LIVE_AT_EXIT; figure <= ALLOCATED; figure++)
        if (compare(in, figure, compared_figure(old, figure, in.placement),
                    compared_figure(new, figure, in.placement)))
            return;
}

/* An interpreter's arena counts for whichever op needed a new one, and that differs from run to run. */
static void leave_arenas_to_totals(const struct diff *diff)
{
    g_autoptr(GHashTable) ops = g_hash_table_new(NULL, NULL);

    EACH_POINTER(struct change, op, diff->ops)
        g_hash_table_insert(ops, (void *)op->op, op);
    EACH_POINTER(struct change, site, diff->sites) {
        struct change *op = site->is_arena ? g_hash_table_lookup(ops, site->op) : NULL;

        for (enum figure figure = 0; op && figure < SUMMED_FIGURES; figure++) {
            op->old.of[figure][PLACEMENT_HOST] -= site->old.of[figure][PLACEMENT_HOST];
            op->new.of[figure][PLACEMENT_HOST] -= site->new.of[figure][PLACEMENT_HOST];
        }
    }
}

void check_baseline(struct check *check)
{
    const struct summary *baseline = check->rules->baseline;

    if (!baseline)
        return;

    const struct summary *summary =
        check->plain && !summary_has_names(baseline) ? check->plain : check->summary;
    struct diff diff = diff_of(baseline, summary);

    if (summary->format > 1)
        leave_arenas_to_totals(&diff);
    if (diff.warning)
        check_remark(check, diff.warning);
    if (!baseline->complete)
        check_remark(check, "The baseline is not of a whole run.");
    for (unsigned p = baseline->host_unseen ? PLACEMENT_ACCELERATOR : 0; p < PLACEMENTS; p++) {
        struct comparison totals = {check, &diff, "", p};

        compare_peaks(totals, baseline, summary);
        compare_tallies(totals, &baseline->root.inclusive, &summary->root.inclusive);
        /* An op that the baseline lacks may only be renamed; the totals catch it if it is new. */
        EACH_POINTER(struct change, change, diff.ops)
            if (rows_find(&baseline->ops, change->op, NULL) || check->regressions)
                compare_tallies((struct comparison){check, &diff, change->op, p}, &change->old, &change->new);
    }
    diff_clear(&diff);
}

static void require_device(struct check *check, const char *pattern)
{
    const struct device_list *devices = &check->summary->devices;
    struct verdict verdict = device_verdict(devices);
    const char *wanted = pattern ? text_printf("a device that matches \"%s\"", pattern) : "a GPU";
    bool ran = false;

    EACH_POINTER(struct device_row, device, devices->all)
        ran |=
            device->launches && (pattern ? device_matches(device, pattern) : device->type != DEVICE_SOFTWARE);
    if (ran && strcmp(verdict.kind, "stopped") != 0)
        return;
    if (!ran && (devices->unwatched->len || devices->lacks_records || !check->summary->complete))
        check_lacks(check, text_printf("It is unknown whether work ran on %s. %s", wanted, verdict.text));
    else
        g_ptr_array_add(check->findings,
                        finding_new(FINDING_DEVICE, NULL,
                                    text_printf("The work had to run on %s. %s", wanted, verdict.text)));
}

void check_devices(struct check *check)
{
    if (!check->summary->processes->len)
        return;
    if (check->rules->require_gpu)
        require_device(check, NULL);
    for (char **pattern = check->rules->required_devices; pattern && *pattern; pattern++)
        require_device(check, *pattern);
}

/* The rules about a whole run: budgets, a baseline, and where the work ran. */
#include "analysis/check.h"
#include "analysis/diff.h"
#include "analysis/sampling.h"

/* The site that held most at the peak is the place to start. */
static void point_at_largest_site(struct finding *finding, const struct summary *summary, const char *op,
                                  unsigned placement)
{
    const struct row *largest = NULL;

    EACH_POINTER(struct row, site, summary->sites.all)
        if (site->space->role == ROLE_OWNED && (!*op || path_is_within(site->path, op)) &&
            (placement == BOTH_PLACEMENTS || site->space->placement == placement) &&
            (!largest || both(site->self.at_peak) + both(site->self.peak_most) >
                             both(largest->self.at_peak) + both(largest->self.peak_most)))
            largest = site;
    finding->op = op;
    finding->api = largest ? largest->space->api : "host";
    finding->object = largest ? largest->space->object : "block";
    finding->stack = largest ? largest->stack : NULL;
}

static struct finding *add_excess(struct check *check, enum finding_kind kind, const char *op,
                                  unsigned placement, int64_t bytes, int64_t limit)
{
    enum { LOCATED_LIMIT = 100 };
    struct finding *finding = finding_new(kind, NULL, "");

    finding->count = 1;
    finding->bytes = bytes;
    finding->limit = limit;
    finding->op = op;
    check->regressions += kind == FINDING_REGRESSION;
    if (check->excesses++ < LOCATED_LIMIT)
        point_at_largest_site(finding, check->summary, op, placement);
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

/* TensorFlow records no peak of the run. All that it allocated is the most that one can be. */
static int64_t tensorflow_bytes(const struct summary *summary, unsigned placement)
{
    int64_t sum = both(summary->root.inclusive.bytes[placement]);

    EACH_POINTER(struct process_row, process, summary->processes)
        sum -= process->bytes[placement];
    return sum;
}

static void check_peak(struct check *check, unsigned placement, int64_t limit)
{
    const struct summary *summary = check->summary;
    int64_t sum = tensorflow_bytes(summary, placement);

    EACH_POINTER(struct process_row, process, summary->processes) {
        const char *what = text_printf("The %s peak of %s", placement_text(placement), process->label);

        if (!is_over(check, what, placement, process->peak[placement], limit))
            continue;

        struct finding *finding = exceed_budget(check, what, "", placement, process->peak[placement], limit);
        finding->process = process->label;
        finding->pid = process->pid;
        finding->rank = process->rank;
    }
    if (summary->has_tensorflow && sum > limit)
        exceed_budget(check,
                      text_printf("The sum of %s bytes, which stands for the peak in a TensorFlow file,",
                                  placement_text(placement)),
                      "", placement, sum, limit);
}

struct bounds {
    int64_t least, most;
};

static struct bounds peak_bounds(const struct summary *summary, const struct row *op, unsigned placement)
{
    const struct tally *tally = &op->inclusive;

    /* Only TensorFlow's ops have bytes with no count of allocations. */
    if (summary->has_tensorflow && !tally->allocs) {
        int64_t sum =
            placement == BOTH_PLACEMENTS ? op->inclusive_tf[TF_PEAK] : both(tally->bytes[placement]);
        return (struct bounds){sum, sum};
    }
    if (placement == BOTH_PLACEMENTS)
        return (struct bounds){
            MAX(tally->peak_least[PLACEMENT_HOST], tally->peak_least[PLACEMENT_ACCELERATOR]),
            both(tally->peak_most)};
    return (struct bounds){tally->peak_least[placement], tally->peak_most[placement]};
}

static void check_op(struct check *check, const struct row *op, const struct op_limit *limit)
{
    struct bounds peak = peak_bounds(check->summary, op, limit->placement);
    const char *what = limit->placement == BOTH_PLACEMENTS
                           ? text_printf("The peak of %s", op->path)
                           : text_printf("The %s peak of %s", placement_text(limit->placement), op->path);

    if (is_over(check, what, limit->placement, peak.least, limit->bytes))
        exceed_budget(check, what, op->path, limit->placement, peak.least, limit->bytes);
    else if (peak.most - margin(check->summary, limit->placement, peak.most) > limit->bytes)
        check_lacks(check, text_printf("%s is between %s and %s, as its parts peak at different times. Limit "
                                       "one placement, or put it in a scope.",
                                       what, size_text(peak.least), size_text(peak.most)));
}

void check_budgets(struct check *check)
{
    for (unsigned p = 0; p < PLACEMENTS; p++)
        if (check->rules->max_peak[p] >= 0)
            check_peak(check, p, check->rules->max_peak[p]);

    for (guint i = 0; i < check->rules->op_limits->len; i++) {
        const struct op_limit *limit = &g_array_index(check->rules->op_limits, struct op_limit, i);
        bool found = false;

        EACH_POINTER(struct row, op, check->summary->ops.all) {
            if (g_pattern_match_simple(limit->op, op->path) || g_pattern_match_simple(limit->op, op->name)) {
                found = true;
                check_op(check, op, limit);
            }
        }
        if (!found)
            check_lacks(
                check,
                text_printf("No op is named %s, so its budget says nothing. `memprof view` lists the ops.",
                            limit->op));
    }
}

/* True if it has regressed. */
static bool compare(struct check *check, const char *what, const char *op, unsigned placement, int64_t old,
                    int64_t new)
{
    const struct rules *rules = check->rules;
    int64_t allowed = MAX((int64_t)CLAMP((double)old * rules->tolerance, 0, 0x1p62), rules->floor) +
                      margin(check->summary, placement, new) + margin(rules->baseline, placement, old);

    if (new - old <= allowed)
        return false;
    add_excess(check, FINDING_REGRESSION, op, placement, new - old, old + allowed)->message = text_printf(
        "The %s %s%s rose by %s, from %s to %s.", placement_text(placement), what,
        *op ? text_printf(" of %s", op) : "", size_text(new - old), size_text(old), size_text(new));
    return true;
}

static void compare_tallies(struct check *check, const char *op, unsigned p, const struct tally *old,
                            const struct tally *new)
{
    if (!compare(check, "bytes live at exit", op, p, old->live[p], new->live[p]))
        compare(check, "bytes allocated", op, p, both(old->bytes[p]), both(new->bytes[p]));
}

void check_baseline(struct check *check)
{
    const struct summary *baseline = check->rules->baseline;

    if (!baseline)
        return;

    struct diff diff = diff_of(baseline, check->summary);
    if (diff.warning)
        check_remark(check, diff.warning);
    if (!baseline->complete)
        check_remark(check, "The baseline is not of a whole run.");
    for (unsigned p = baseline->host_unseen ? PLACEMENT_ACCELERATOR : 0; p < PLACEMENTS; p++) {
        compare(check, "peak", "", p, summary_peak(baseline, p), summary_peak(check->summary, p));
        compare_tallies(check, "", p, &baseline->root.inclusive, &check->summary->root.inclusive);
        /* An op that the baseline lacks may only be renamed; the totals catch it if it is new. */
        EACH_POINTER(struct change, change, diff.ops)
            if (rows_find(&baseline->ops, change->op, NULL) || check->regressions)
                compare_tallies(check, change->op, p, &change->old, &change->new);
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

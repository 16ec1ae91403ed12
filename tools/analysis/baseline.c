/* What has risen since a baseline. */
#include "analysis/diff.h"
#include "analysis/excess.h"
#include "analysis/limits.h"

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

/* Mappings count by their resident bytes, whose share of the peak is not known. */
static int64_t rise_of_site(const struct change *site, enum compared figure, unsigned placement)
{
    if (figure == PEAK && !site->is_mapping)
        return site->new.of[AT_PEAK][placement] - site->old.of[AT_PEAK][placement];
    return compared_figure(&site->new, figure, placement) - compared_figure(&site->old, figure, placement);
}

static void point_at_site_that_rose(struct finding *finding, struct comparison in, enum compared figure)
{
    int64_t most = 0;

    EACH_POINTER(struct change, change, in.diff->sites) {
        int64_t rise = rise_of_site(change, figure, in.placement);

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

    return MAX(whole_number(MAX((double)old * rules->tolerance, 0)), rules->floor) +
           allowed_for_sampling(in.check->summary, in.placement, new) +
           allowed_for_sampling(rules->baseline, in.placement, old);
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
        excess_add(check, FINDING_REGRESSION, in.op, in.placement, new - old, old + allowed);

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
    /* With a device, a baseline that has no host is meant for the device. */
    if (baseline->host_unseen && !summary->host_unseen && baseline->format > 1 &&
        !summary->devices.api_called)
        check_lacks(check, "The baseline lacks host memory, and the run used no device, so nothing can be "
                           "compared. Record the baseline again, as the run was.");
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

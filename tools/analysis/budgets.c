/* The budgets for peaks, for RSS and for ops. */
#include "analysis/excess.h"
#include "analysis/limits.h"
#include "analysis/resident.h"

static struct finding *exceed_budget(struct check *check, const char *what, const char *op,
                                     unsigned placement, int64_t bytes, int64_t limit)
{
    struct finding *finding = excess_add(check, FINDING_BUDGET, op, placement, bytes, limit);

    finding->message = text_printf("%s is %s, over its budget of %s by %s.", what, size_text(bytes),
                                   size_text(limit), counted_text(bytes - limit, "byte"));
    return finding;
}

/* Whether `bytes` is over the limit by more than sampling can explain. Less than that gets a note. */
static bool is_over(struct check *check, const char *what, unsigned placement, int64_t bytes, int64_t limit)
{
    int64_t allowed = allowed_for_sampling(check->summary, placement, bytes);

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

/* What a process may have touched after its highest reading. A parent's pages were no part of what it asked
 * for. */
static int64_t asked_beyond_reading(const struct process_row *process)
{
    const struct parts *read = &process->resident.at_peak;
    int64_t data = read->bytes[PART_HEAP_LIVE] + read->bytes[PART_MAPPED] + read->bytes[PART_SHARED];
    int64_t own_data = CLAMP(read->private_bytes - read->bytes[PART_PROFILER], 0, data);

    return MAX(process->peak[PLACEMENT_HOST] + process->resident.untouched - own_data, 0);
}

static void check_rss(struct check *check, const struct process_row *process, int64_t limit)
{
    const struct resident *resident = &process->resident;
    int64_t most_if_killed = resident->own_peak + asked_beyond_reading(process);

    if (!resident->peak)
        check_lacks(
            check,
            text_printf(
                "The profile of %s has no figures for RSS: it is of format 1, or /proc could not be read.",
                process->label));
    else if (!process->complete && resident->own_peak <= limit && most_if_killed > limit)
        check_lacks(check,
                    text_printf("%s did not end by itself, so its peak RSS is only known to be between %s "
                                "and %s. Raise the budget above that, or leave it out with --skip.",
                                process->label, size_text(resident->own_peak), size_text(most_if_killed)));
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

static void require_sure_host_peak(struct check *check, const struct process_row *process, const char *what,
                                   int64_t limit)
{
    int64_t least = process->peak[PLACEMENT_HOST];
    int64_t unread = process->complete ? process->unread_bytes : process->resident.untouched;
    int64_t most = least + process->host_peak_error + unread;
    bool is_by_threads = least + process->host_peak_error > limit;

    if (least <= limit && most > limit)
        check_lacks(
            check,
            text_printf(
                "%s is between %s and %s, since %s, and the budget lies between. Raise it above that%s.",
                what, size_text(least), size_text(most),
                is_by_threads ? "its threads count apart"
                              : "its mappings were not read at the very peak of RSS",
                is_by_threads || !process->complete ? "" : ", or use --max-rss"));
}

static void check_peak(struct check *check, unsigned placement, int64_t limit)
{
    const struct summary *summary = check->summary;
    /* A trace records no peak. All that it allocated is the most that one can be. */
    int64_t sum = summary->traces.bytes[placement];

    EACH_POINTER(struct process_row, process, summary->processes) {
        const char *what = text_printf("The %s peak of %s", placement_text(placement), process->label);

        if (placement == PLACEMENT_HOST)
            require_sure_host_peak(check, process, what, limit);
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

void budgets_note_untouched(struct check *check, const struct profile *profile)
{
    if (!check->rules->op_limits->len || !profile->is_run || profile_is_complete(profile))
        return;
    EACH_POINTER(const struct site, site, profile->sites)
        if (site->resident && site->peak_bytes > site->resident->peak_bytes)
            g_array_append_val(check->untouched,
                               ((struct untouched){site_op(site), site_plain_op(site),
                                                   site->peak_bytes - site->resident->peak_bytes}));
}

static int64_t untouched_in(const struct check *check, const char *path)
{
    int64_t bytes = 0;

    EACH_ITEM(const struct untouched, mappings, check->untouched)
        bytes += path_is_within(mappings->op, path) || path_is_within(mappings->plain_op, path)
                     ? mappings->bytes
                     : 0;
    return bytes;
}

static void check_op(struct check *check, const struct op_row *op, const struct op_limit *limit)
{
    struct bounds peak = peak_bounds(op, limit->placement);
    int64_t untouched = limit->placement == PLACEMENT_ACCELERATOR ? 0 : untouched_in(check, op->row.title);
    const char *what =
        limit->placement == BOTH_PLACEMENTS
            ? text_printf("The peak of %s", op->row.title)
            : text_printf("The %s peak of %s", placement_text(limit->placement), op->row.title);

    if (is_over(check, what, limit->placement, peak.least, limit->bytes))
        exceed_budget(check, what, op->row.title, limit->placement, peak.least, limit->bytes);
    else if (peak.most - allowed_for_sampling(check->summary, limit->placement, peak.most) > limit->bytes)
        check_lacks(check, text_printf("%s is between %s and %s, as its parts peak at different times. Limit "
                                       "one placement, or put it in a scope.",
                                       what, size_text(peak.least), size_text(peak.most)));
    else if (untouched && peak.most + untouched > limit->bytes)
        check_lacks(check,
                    text_printf("%s is between %s and %s, since a process was killed before its mappings "
                                "were read. Raise the budget above that, or leave it out with --skip.",
                                what, size_text(peak.least), size_text(peak.most + untouched)));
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

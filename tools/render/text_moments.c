/* What was so at one moment, and pools over time. */
#include "analysis/pools.h"
#include "render/text.h"

static void print_moment(const struct terminal *terminal, const struct summary *summary,
                         const struct shown_moment *shown)
{
    const char *time = time_text(shown->nanos);

    say(terminal, BOLD, 2, "%s %s%s%s: host %s, accelerator %s", shown->is_since ? "Since" : "At",
        shown->step ? text_printf("the end of step %s (%s)", count_text((int64_t)shown->step), time) : time,
        shown->is_exact ? "" : ", the nearest moment that was kept",
        summary->processes->len > 1 ? text_printf(", in %s", shown->process) : "",
        size_text(shown->level[PLACEMENT_HOST]), size_text(shown->level[PLACEMENT_ACCELERATOR]));
    if (shown->largest_left_out && both(shown->unheld) > 0)
        say(terminal, PLAIN, 2,
            "  %s of that has no holder below: it is in sites of up to %s each, which were not kept.",
            size_text(both(shown->unheld)), size_text(shown->largest_left_out));
    EACH_ITEM(const struct pool_use, use, shown->pools)
        if (use->used || use->allocated > 0)
            say(terminal, PLAIN, 2, "  %s: %s in use%s.", use->name, size_text(use->used),
                use->allocated < 0 ? "" : text_printf(", of %s allocated", size_text(use->allocated)));
}

void print_moments(const struct terminal *terminal, const struct summary *summary)
{
    enum { MOMENTS_SHOWN = 16 };

    fputc('\n', terminal->out);
    EACH_POINTER(struct shown_moment, shown, summary->moments.shown)
        if (shown_index < MOMENTS_SHOWN)
            print_moment(terminal, summary, shown);
    if (summary->moments.shown->len > MOMENTS_SHOWN)
        say(terminal, DIM, 0, "… and more processes; --json lists all.");
}

/* Each column has the latest figures from before its end. */
static void print_pool(const struct terminal *terminal, const GArray *uses, int64_t wall_nanos, size_t width)
{
    g_autofree uint64_t *allocated = g_new0(uint64_t, width);
    g_autofree uint64_t *used = g_new0(uint64_t, width);
    int64_t most_allocated = 0;
    int64_t most_used = 0;

    EACH_ITEM(const struct pool_use, use, uses) {
        double share = (double)use->nanos / (double)MAX(wall_nanos, 1);

        for (size_t column = (size_t)(CLAMP(share, 0, 1) * (double)width); column < width; column++) {
            allocated[column] = (uint64_t)MAX(use->allocated, 0);
            used[column] = (uint64_t)use->used;
        }
        most_allocated = MAX(most_allocated, use->allocated);
        most_used = MAX(most_used, use->used);
    }

    uint64_t top = (uint64_t)MAX(most_allocated, most_used);

    say(terminal, DIM, 0, "%s:", g_array_index(uses, struct pool_use, 0).name);
    if (most_allocated)
        fprintf(terminal->out, "%-13s %s %s\n", "  allocated", sparkline(allocated, width, width, top),
                size_text(most_allocated));
    fprintf(terminal->out, "%-13s %s %s\n", "  in use", sparkline(used, width, width, top),
            size_text(most_used));
}

void print_pools_over_time(const struct terminal *terminal, const struct profile *profile, size_t width)
{
    enum { POOLS_SHOWN = 4 };
    g_autoptr(GPtrArray) pools = pools_over_time(profile);

    EACH_POINTER(GArray, uses, pools)
        if (uses_index < POOLS_SHOWN)
            print_pool(terminal, uses, profile->process.wall_nanos, width);
}

#include "analysis/trend.h"

enum { THIRDS = 3 };

/* A rise has slowed if it is under this share of the one before. */
static const double SLOWER = 0.8;

/* The part of a series that is judged: from the end of the warm-up, up to any teardown. */
struct window {
    const GArray *stretches;
    uint64_t bounds[THIRDS + 1]; /* the first steps of the thirds, and the end */
};

struct walk {
    const GArray *stretches;
    uint64_t end;
    guint next;
    struct stretch now;
    uint64_t until; /* where `now` ends */
};

static struct walk walk_between(const GArray *stretches, uint64_t start, uint64_t end)
{
    return (struct walk){stretches, end, .until = start};
}

/* Moves to the next stretch, cut to the walk's steps. False at the end. */
static bool walk_on(struct walk *walk)
{
    const struct stretch *all = (const void *)walk->stretches->data;
    uint64_t step = walk->until;

    if (step >= walk->end)
        return false;
    while (walk->next < walk->stretches->len && all[walk->next].first_step <= step)
        walk->now = all[walk->next++];
    walk->now.first_step = step;
    walk->until = walk->next < walk->stretches->len ? MIN(all[walk->next].first_step, walk->end) : walk->end;
    return true;
}

static struct stretch extremes(const GArray *stretches, uint64_t start, uint64_t end)
{
    struct stretch whole = {start, INT64_MAX, INT64_MIN};

    for (struct walk walk = walk_between(stretches, start, end); walk_on(&walk);) {
        whole.least = MIN(whole.least, walk.now.least);
        whole.most = MAX(whole.most, walk.now.most);
    }
    return whole;
}

/* The series ends where it last stood highest in the final eighth. */
static uint64_t end_before_teardown(const GArray *stretches, uint64_t steps)
{
    int64_t highest = INT64_MIN;
    uint64_t end = steps;

    for (struct walk walk = walk_between(stretches, steps - MIN(MAX(steps / 8, 2), steps), steps);
         walk_on(&walk);) {
        end = walk.now.least >= highest ? walk.until : end;
        highest = MAX(highest, walk.now.least);
    }
    return end;
}

static struct window window_of(const GArray *stretches, struct trend_rule rule)
{
    uint64_t end = rule.of_format_1 ? rule.steps : end_before_teardown(stretches, rule.steps);
    uint64_t start = rule.warmup < 0 ? end / 4 : (uint64_t)rule.warmup;

    end = end < start + THIRDS ? rule.steps : end;
    return (struct window){stretches, {start, start + (end - start) / 3, start + (end - start) * 2 / 3, end}};
}

static int64_t largest_fall(const struct window *window)
{
    int64_t highest = INT64_MIN;
    int64_t fall = 0;

    for (struct walk walk = walk_between(window->stretches, window->bounds[0], window->bounds[THIRDS]);
         walk_on(&walk);) {
        highest = MAX(highest, walk.now.least);
        fall = MAX(fall, highest - walk.now.least);
    }
    return fall;
}

/* For what rises in jumps, as an array that doubles does, or starts late: it was still rising long after it
 * began to. */
static bool rises_twice(const struct window *window, int64_t last, int64_t floor)
{
    uint64_t end = window->bounds[THIRDS];
    int64_t margin = MAX(floor, largest_fall(window));
    int64_t start = extremes(window->stretches, window->bounds[0], window->bounds[0] + 1).least;
    uint64_t left_start = UINT64_MAX;

    for (struct walk walk = walk_between(window->stretches, window->bounds[0], end); walk_on(&walk);) {
        uint64_t step = walk.now.first_step;

        left_start = walk.now.least > start + margin ? MIN(left_start, step) : left_start;
        if (walk.now.least >= last - margin)
            return left_start <= step && 4 * (step - left_start) >= end && 2 * step >= end;
    }
    return false;
}

static bool grows(const struct window *window, const struct stretch thirds[THIRDS], int64_t last,
                  struct trend_rule rule)
{
    double first_rise = (double)(thirds[1].least - thirds[0].least);
    double second_rise = (double)(thirds[2].least - thirds[1].least);
    double least_rise = (double)rule.floor / 2;

    if (rule.of_format_1)
        return first_rise > 0 && second_rise > 0 && first_rise + second_rise > (double)rule.floor;
    if (!rule.has_uneven_pace && second_rise < SLOWER * first_rise &&
        (double)(last - thirds[2].least) <= SLOWER * second_rise)
        return false;
    if (first_rise > least_rise && second_rise > least_rise && thirds[0].most < thirds[1].most &&
        thirds[1].most < thirds[2].most)
        return true;
    return rises_twice(window, last, rule.floor);
}

struct trend trend_of(const GArray *stretches, struct trend_rule rule)
{
    struct window window = window_of(stretches, rule);
    const uint64_t *bounds = window.bounds;
    int64_t last = extremes(stretches, bounds[THIRDS] - 1, bounds[THIRDS]).least;
    struct stretch thirds[THIRDS];

    for (int i = 0; i < THIRDS; i++)
        thirds[i] = extremes(stretches, bounds[i], bounds[i + 1]);

    /* The lows give the rate of a steady rise exactly, whatever rides on it. */
    bool is_steady =
        rule.of_format_1 || (thirds[0].least < thirds[1].least && thirds[1].least < thirds[2].least);
    int64_t rise = last - thirds[0].least;
    return (struct trend){grows(&window, thirds, last, rule), last, rise,
                          is_steady
                              ? (double)(thirds[2].least - thirds[0].least) / (double)(bounds[2] - bounds[0])
                              : (double)rise / (double)(bounds[THIRDS] - bounds[0])};
}

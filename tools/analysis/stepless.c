#include "analysis/stepless.h"

#include "analysis/inventories.h"
#include "analysis/trend.h"

/* The run is cut into as many equal spans, which stand for steps. */
enum { SPANS = 256 };

/* A worker's level swings by more than a site's does at the ends of steps. */
enum { LEAST_FLOOR = 4 << 20 };

static bool counts(const struct holding *holding)
{
    return site_is_summed(holding->site) && !stack_is_importing(site_calls(holding->site));
}

static int64_t level_at(const struct inventory *moment)
{
    int64_t level = 0;

    EACH_ITEM(const struct holding, holding, moment->sites)
        level += counts(holding) ? holding->bytes : 0;
    return level;
}

static int64_t held_by(const struct inventory *moment, const struct site *site)
{
    EACH_ITEM(const struct holding, holding, moment->sites)
        if (holding->site == site)
            return holding->bytes;
    return 0;
}

/* The level must have risen between them. */
static const struct site *site_that_rose_most(const struct inventory *from, const struct inventory *to)
{
    struct holding most = {0};

    EACH_ITEM(const struct holding, holding, to->sites) {
        int64_t rise = holding->bytes - held_by(from, holding->site);

        if (counts(holding) && (!most.site || rise > most.bytes))
            most = (struct holding){holding->site, rise};
    }
    g_assert(most.site);
    return most.site;
}

static int64_t floor_of(const struct check *check)
{
    return MAX(check->rules->growth_floor, LEAST_FLOOR);
}

static void add_rise(struct check *check, const struct profile *profile, const struct inventory *from,
                     const struct inventory *to)
{
    g_autofree struct finding *finding =
        finding_at_site(FINDING_GROWTH, profile, site_that_rose_most(from, to));

    finding->bytes = level_at(to);
    finding->message =
        text_printf("%s has no steps, and its memory kept rising, from %s to %s, most in %s.", profile->label,
                    size_text(level_at(from)), size_text(finding->bytes), finding_source(finding));
    g_array_append_val(check->rises, ((struct rise){*finding, profile->process.start_unix_nanos +
                                                                  (uint64_t)profile->process.wall_nanos}));
}

static int64_t time_of_last_moment(const struct profile *profile)
{
    int64_t nanos = 1;

    EACH_POINTER(const struct inventory, moment, profile->inventories)
        nanos = moment->spike ? nanos : MAX(nanos, moment->nanos);
    return nanos;
}

void stepless_add(struct check *check, const struct profile *profile)
{
    g_autoptr(GArray) levels = g_array_new(false, false, sizeof(struct stretch));
    const struct inventory *warm = NULL;
    const struct inventory *highest = NULL;
    int64_t end = time_of_last_moment(profile);

    check->without_steps++;
    EACH_POINTER(const struct inventory, moment, profile->inventories) {
        if (moment->spike)
            continue;

        int64_t level = level_at(moment);
        uint64_t span = (uint64_t)((double)moment->nanos / (double)end * (SPANS - 1));

        g_array_append_val(levels, ((struct stretch){span, level, level}));
        warm = !warm || moment->nanos <= end / 4 ? moment : warm;
        highest = !highest || level > level_at(highest) ? moment : highest;
    }
    if (warm && level_at(highest) > MAX(level_at(warm), 0) &&
        trend_of(levels, (struct trend_rule){SPANS, -1, floor_of(check)}).grows)
        add_rise(check, profile, warm, highest);
}

void stepless_note_warmup(struct check *check, const struct profile *with_steps)
{
    uint64_t warmup = check->rules->warmup < 0 ? with_steps->steps.count / 4 : (uint64_t)check->rules->warmup;
    int64_t nanos = warmup ? end_of_step(&with_steps->steps, warmup) : 0;

    check->warm_unix_nanos =
        MIN(check->warm_unix_nanos, with_steps->process.start_unix_nanos + (uint64_t)nanos);
}

/* One that was done by then prepared the run, as a compiler does. */
void stepless_finish(struct check *check)
{
    EACH_ITEM(const struct rise, rise, check->rises) {
        if (suppressions_apply(check->rules->suppressions, &rise->finding))
            continue;
        if (rise->end_unix_nanos < check->warm_unix_nanos)
            check_remark(check, rise->finding.message);
        else
            check_lacks(
                check,
                text_printf("%s Judge it with --step time:MS, or leave it out with --skip or a suppression.",
                            rise->finding.message));
    }
    if (check->without_steps)
        check_remark(check,
                     text_printf("%s had no steps, so only a lasting rise of over %s in all would be seen "
                                 "there. --step time:MS shows less.",
                                 counted_text(check->without_steps, "process"), size_text(floor_of(check))));
}

#include "analysis/stepless.h"

#include "analysis/finding.h"
#include "analysis/trend.h"

/* The run is cut into as many equal spans, which stand for steps. */
enum { SPANS = 256 };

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
static const char *source_of_rise(const struct profile *profile, const struct inventory *from, const struct inventory *to)
{
    struct holding most = {0};

    EACH_ITEM(const struct holding, holding, to->sites) {
        int64_t rise = holding->bytes - held_by(from, holding->site);

        if (counts(holding) && (!most.site || rise > most.bytes))
            most = (struct holding){holding->site, rise};
    }
    g_assert(most.site);

    g_autofree struct finding *at_site = finding_at_site(FINDING_GROWTH, profile, most.site);

    return finding_source(at_site);
}

const char *stepless_rise(const struct profile *profile, int64_t floor)
{
    g_autoptr(GArray) levels = g_array_new(false, false, sizeof(struct stretch));
    const struct inventory *warm = NULL;
    const struct inventory *highest = NULL;
    int64_t end = 1;

    EACH_POINTER(const struct inventory, moment, profile->inventories)
        end = moment->spike ? end : MAX(end, moment->nanos);
    EACH_POINTER(const struct inventory, moment, profile->inventories) {
        if (moment->spike)
            continue;

        struct stretch level = {(uint64_t)((double)moment->nanos / (double)end * (SPANS - 1)), level_at(moment), level_at(moment)};

        g_array_append_val(levels, level);
        warm = !warm || moment->nanos <= end / 4 ? moment : warm;
        highest = !highest || level.most > level_at(highest) ? moment : highest;
    }
    if (!warm || level_at(highest) <= MAX(level_at(warm), 0) || !trend_of(levels, (struct trend_rule){SPANS, -1, floor}).grows)
        return NULL;
    return text_printf("its memory kept rising, from %s to %s, most in %s", size_text(level_at(warm)),
                       size_text(level_at(highest)), source_of_rise(profile, warm, highest));
}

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

/* The timed ones, up to the first that is near the highest, but at least through half of the run. A worker
 * that is done may idle for long. */
static GPtrArray *moments_to_judge(const struct profile *profile, int64_t floor)
{
    GPtrArray *moments = g_ptr_array_new();
    int64_t highest = 0;
    int64_t end = 0;

    EACH_POINTER(const struct inventory, moment, profile->inventories) {
        highest = moment->spike ? highest : MAX(highest, level_at(moment));
        end = moment->spike ? end : moment->nanos;
    }
    EACH_POINTER(struct inventory, moment, profile->inventories) {
        if (moment->spike)
            continue;
        g_ptr_array_add(moments, moment);
        if (moment->nanos >= end / 2 && level_at(moment) >= highest - floor / 2)
            break;
    }
    return moments;
}

void stepless_add(struct check *check, const struct profile *profile)
{
    g_autoptr(GPtrArray) moments = moments_to_judge(profile, floor_of(check));
    g_autoptr(GArray) levels = g_array_new(false, false, sizeof(struct stretch));
    const struct inventory *last = moments->len ? moments->pdata[moments->len - 1] : NULL;
    const struct inventory *warm = NULL;
    const struct inventory *highest = NULL;

    check->without_steps++;
    EACH_POINTER(const struct inventory, moment, moments) {
        int64_t level = level_at(moment);
        double part = (double)moment->nanos / (double)MAX(last->nanos, 1);

        g_array_append_val(levels,
                           ((struct stretch){(uint64_t)(CLAMP(part, 0, 1) * (SPANS - 1)), level, level}));
        warm = !warm || part <= 0.25 ? moment : warm;
        highest = !highest || level > level_at(highest) ? moment : highest;
    }
    if (warm && level_at(highest) > MAX(level_at(warm), 0) &&
        trend_of(levels, (struct trend_rule){SPANS, -1, floor_of(check), .has_uneven_pace = true}).grows)
        add_rise(check, profile, warm, highest);
}

static bool is_under_module(const struct op *op)
{
    while (op && op->kind != OP_MODULE)
        op = op->parent;
    return op != NULL;
}

/* It made nothing in the steps after the first, and held most of its many blocks at once. */
static bool piles_up(const struct site *site)
{
    enum { MANY_BLOCKS = 12 };

    return site_is_summed(site) && !site->later.allocs && site->allocs >= MANY_BLOCKS &&
           site->peak_bytes > site->bytes / 2 && is_under_module(site->op);
}

void stepless_check_other_calls(struct check *check, const struct profile *with_steps)
{
    g_autoptr(GHashTable) in_steps = g_hash_table_new(NULL, NULL);
    const struct site *largest = NULL;
    int64_t bytes = 0;

    EACH_ITEM(const struct growth_row, row, with_steps->growth)
        if (row->bytes && piles_up(row->site))
            g_hash_table_add(in_steps, (void *)row->site);
    EACH_POINTER(const struct site, site, with_steps->sites) {
        if (!piles_up(site) || g_hash_table_contains(in_steps, site))
            continue;

        g_autofree struct finding *finding = finding_at_site(FINDING_GROWTH, with_steps, site);

        finding->bytes = site->peak_bytes;
        if (suppressions_apply(check->rules->suppressions, finding))
            continue;
        bytes += site->peak_bytes;
        largest = !largest || site->peak_bytes > largest->peak_bytes ? site : largest;
    }
    if (bytes <= floor_of(check))
        return;

    g_autofree struct finding *finding = finding_at_site(FINDING_GROWTH, with_steps, largest);

    check_lacks(check, text_printf("In %s, calls of the model before or after the steps piled up %s, most in "
                                   "%s. Evaluate under torch.no_grad() and keep no results, or suppress it.",
                                   with_steps->label, size_text(bytes), finding_source(finding)));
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
            check_lacks(check, text_printf("%s Judge it with --step time:MS and a --warmup past its imports, "
                                           "or leave it out with --skip or a suppression.",
                                           rise->finding.message));
    }
    if (check->without_steps)
        check_remark(check, text_printf("%s had no steps, so only a large and lasting rise would be seen "
                                        "there. --step time:MS shows a smaller one.",
                                        counted_text(check->without_steps, "process")));
}

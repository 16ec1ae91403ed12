#include "analysis/moments.h"

#include "analysis/inventories.h"
#include "analysis/pools.h"

bool when_parse(const char *text, struct when *when)
{
    static const struct {
        const char *name;
        double nanos;
    } units[] = {{"ns", 1},  {"us", 1e3},   {"µs", 1e3}, {"ms", 1e6},
                 {"s", 1e9}, {"min", 60e9}, {"m", 60e9}, {"h", 3600e9}};
    g_autofree char *clean = g_strstrip(g_ascii_strdown(text, -1));
    char *unit;

    if (g_str_has_prefix(clean, "step:")) {
        when->kind = AT_STEP;
        return g_ascii_string_to_signed(g_strchug(clean + strlen("step:")), 10, 1, G_MAXUINT32, &when->value,
                                        NULL);
    }

    double number = g_ascii_strtod(clean, &unit);

    for (size_t i = 0; unit != clean && i < G_N_ELEMENTS(units); i++) {
        if (strcmp(unit + strspn(unit, " "), units[i].name) == 0 && number >= 0 &&
            number * units[i].nanos < 0x1p61) {
            *when = (struct when){AT_TIME, (int64_t)(number * units[i].nanos + 0.5)};
            return true;
        }
    }
    return false;
}

static void free_shown(void *shown)
{
    g_array_unref(((struct shown_moment *)shown)->pools);
    g_free(shown);
}

void moments_init(struct moments *moments)
{
    *moments = (struct moments){.shown = g_ptr_array_new_with_free_func(free_shown)};
}

void moments_clear(struct moments *moments)
{
    g_ptr_array_unref(moments->shown);
}

/* What one process has for a `when`. */
struct found {
    const struct inventory *inventory; /* NULL if it did not have that moment */
    struct inventory *own;
    uint64_t step;
    bool is_exact;
};

/* Times are printed to three digits, so one that was copied from a view may lie just past the end. */
static struct found find_time(const struct profile *profile, int64_t nanos)
{
    int64_t wall = profile->process.wall_nanos;
    struct found found = {0};

    if (nanos < 0 || (nanos - wall / 100 > wall && profile->process.ending != ENDING_RUNNING))
        return found;
    found.inventory = inventory_nearest(profile, nanos);
    if (!found.inventory)
        found.inventory = found.own = inventory_at_end(profile);
    found.is_exact = found.inventory->first_nanos <= nanos && nanos <= found.inventory->nanos;
    return found;
}

static struct found find(const struct profile *profile, struct when when, int64_t offset)
{
    struct found found = {.step = (uint64_t)when.value};

    if (when.kind == AT_TIME)
        return find_time(profile, when.value - offset);
    if (when.kind == AT_STEP && found.step <= profile->steps.count)
        found.inventory = found.own = inventory_at_step(profile, &found.step);
    found.is_exact = found.step == (uint64_t)when.value;
    return found;
}

static GHashTable *sites_in(const struct inventory *inventory)
{
    GHashTable *sites = g_hash_table_new(NULL, NULL);

    if (inventory && inventory->largest_left_out)
        EACH_ITEM(const struct holding, holding, inventory->sites)
            g_hash_table_add(sites, (void *)holding->site);
    return sites;
}

/* A site that `other` may merely have left out would seem to have come or gone. */
static void hold(struct shown_moment *shown, const struct profile *profile, const struct inventory *inventory,
                 const struct inventory *other)
{
    g_autoptr(GArray) holdings = inventory_holdings(profile, inventory);
    g_autoptr(GHashTable) in_other = sites_in(other);
    int64_t sign = shown->is_since ? -1 : 1;

    for (unsigned p = 0; p < PLACEMENTS; p++)
        shown->unheld[p] = shown->level[p] = inventory_level(inventory, p, profile->software_is_host);
    EACH_ITEM(const struct holding, holding, holdings) {
        struct site *site = (struct site *)holding->site;

        if (other && holding->bytes <= other->largest_left_out && !g_hash_table_contains(in_other, site))
            continue;
        site->held_bytes += sign * holding->bytes;
        site->held_allocs += sign * holding->allocs;
        if (site_is_summed(site) || !site->allocs)
            shown->unheld[space_placement(site->space, profile->software_is_host)] -= holding->bytes;
    }
}

static int64_t offset_of(struct moments *moments, const struct profile *profile)
{
    if (!moments->any_had_history)
        moments->start_unix_nanos = profile->process.start_unix_nanos;
    moments->any_had_history = true;
    return CLAMP((int64_t)(profile->process.start_unix_nanos - moments->start_unix_nanos), INT64_MIN / 4,
                 INT64_MAX / 4);
}

void moments_add(struct moments *moments, struct profile *profile)
{
    if (moments->at.kind == NEVER || profile->format < 2)
        return;

    int64_t offset = offset_of(moments, profile);
    struct when whens[] = {moments->at, moments->since};
    struct found found[] = {find(profile, whens[0], offset), find(profile, whens[1], offset)};

    moments->latest_nanos = MAX(moments->latest_nanos, offset + profile->process.wall_nanos);
    moments->most_steps = MAX(moments->most_steps, profile->steps.count);
    for (int i = 1; i >= 0; i--) {
        if (!found[i].inventory)
            continue;

        struct shown_moment *shown = PROFILE_ADD(
            moments->shown, struct shown_moment, profile->label, .is_since = i, .is_exact = found[i].is_exact,
            .nanos = whens[i].kind == AT_TIME
                         ? CLAMP(whens[i].value, offset + found[i].inventory->first_nanos,
                                 offset + found[i].inventory->nanos)
                         : offset + found[i].inventory->nanos,
            .step = found[i].step, .largest_left_out = found[i].inventory->largest_left_out,
            .pools = pools_in(profile, found[i].inventory));

        hold(shown, profile, found[i].inventory, found[!i].inventory);
    }
    for (int i = 0; i < 2; i++)
        g_clear_pointer(&found[i].own, inventory_free);
}

bool moments_found(const struct moments *moments, bool is_since)
{
    EACH_POINTER(struct shown_moment, shown, moments->shown)
        if (shown->is_since == is_since)
            return true;
    return false;
}

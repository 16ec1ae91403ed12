#include "analysis/inventories.h"

#include "analysis/rows.h"

struct builder {
    const struct profile *profile;
    struct inventory *inventory;
    int64_t *in_space;
};

static struct builder begin(const struct profile *profile, int64_t nanos)
{
    return (struct builder){profile, inventory_new(nanos, nanos), g_new0(int64_t, profile->spaces->len)};
}

static void add(struct builder *builder, struct holding holding)
{
    if (holding.bytes <= 0)
        return;

    unsigned role = holding.site->space->role;

    if (!(role == ROLE_OWNED || role == ROLE_POOLED || role == ROLE_PIECE || role == ROLE_BOUND))
        return;
    g_array_append_val(builder->inventory->sites, holding);
    builder->in_space[holding.site->space->index] += holding.bytes;
}

static struct inventory *finish(struct builder *builder)
{
    EACH_POINTER(struct space, space, builder->profile->spaces)
        if (builder->in_space[space->index])
            g_array_append_vals(builder->inventory->spaces,
                                &(struct space_level){space, builder->in_space[space->index]}, 1);
    g_free(builder->in_space);
    return builder->inventory;
}

struct inventory *inventory_at_end(const struct profile *profile)
{
    struct builder builder = begin(profile, profile->process.wall_nanos);

    EACH_POINTER(struct site, site, profile->sites) {
        prefetch_site_after(site);
        add(&builder, (struct holding){site, site->live_bytes, site->live_allocs});
    }
    return finish(&builder);
}

struct inventory *inventory_at_peak(const struct profile *profile, unsigned placement, int64_t nanos)
{
    struct builder builder = begin(profile, nanos);

    EACH_POINTER(struct site, site, profile->sites) {
        prefetch_site_after(site);
        if (space_placement(site->space, profile->software_is_host) == placement)
            add(&builder, (struct holding){site, site->at_peak});
    }
    return finish(&builder);
}

uint64_t inventory_step_spacing(uint64_t count)
{
    uint64_t every = 1;

    while (count > every * SERIES_BUCKETS)
        every *= 2;
    return every;
}

static uint64_t nearest_kept_step(uint64_t step, uint64_t count)
{
    uint64_t every = inventory_step_spacing(count);

    uint64_t below = step / every * every;
    uint64_t above = MIN(below + every, count);

    return below && step - below <= above - step ? below : above;
}

int64_t end_of_step(const struct steps *steps, uint64_t step)
{
    EACH_POINTER(struct step_row, row, steps->rows)
        if ((uint64_t)row->last >= step)
            return row->end_nanos;
    return 0;
}

struct inventory *inventory_at_step(const struct profile *profile, uint64_t *step)
{
    *step = nearest_kept_step(*step, profile->steps.count);

    struct builder builder = begin(profile, end_of_step(&profile->steps, *step));
    const struct growth_row *end = (const struct growth_row *)profile->growth->data + profile->growth->len;

    EACH_ITEM(const struct growth_row, row, profile->growth)
        if (row->first_step < *step &&
            (row + 1 == end || row[1].site != row->site || row[1].first_step >= *step))
            add(&builder, (struct holding){row->site, row->last_bytes, row->last_objects});
    return finish(&builder);
}

struct group_history {
    struct row row;
    const struct site *site;
    struct {
        int64_t bytes, allocs;
    } change[SERIES_BUCKETS]; /* at each kept step, since the one before */
};

static struct group_history *history_of(struct rows *histories, const struct site *site, const int *groups)
{
    const void *group = site_is_region(site) ? (const void *)site : GINT_TO_POINTER(groups[site->index]);
    struct group_history *history = rows_place(histories, "", site->space, group);

    history->site = site;
    return history;
}

static void add_changes(struct rows *histories, const struct profile *profile, const int *groups)
{
    uint64_t spacing = inventory_step_spacing(profile->steps.count);
    struct holding before = {0};

    EACH_ITEM(const struct growth_row, row, profile->growth) {
        if (row->first_step >= profile->steps.count)
            continue;

        struct group_history *history = history_of(histories, row->site, groups);
        struct holding now = row->last_bytes > 0
                                 ? (struct holding){row->site, row->last_bytes, row->last_objects}
                                 : (struct holding){row->site};

        before = before.site == row->site ? before : (struct holding){0};
        history->change[row->first_step / spacing].bytes += now.bytes - before.bytes;
        history->change[row->first_step / spacing].allocs += now.allocs - before.allocs;
        before = now;
    }
}

GPtrArray *inventories_at_steps(const struct profile *profile, const int *groups)
{
    GPtrArray *inventories = g_ptr_array_new_with_free_func(inventory_free);
    uint64_t spacing = inventory_step_spacing(profile->steps.count);
    struct rows histories;

    rows_init(&histories, sizeof(struct group_history), g_free);
    add_changes(&histories, profile, groups);

    g_autofree struct holding *held = g_new0(struct holding, histories.all->len);

    for (uint64_t kept = 0; kept * spacing < profile->steps.count; kept++) {
        struct builder builder =
            begin(profile, end_of_step(&profile->steps, MIN((kept + 1) * spacing, profile->steps.count)));

        EACH_POINTER(struct group_history, history, histories.all) {
            struct holding *sum = &held[history_index];

            *sum = (struct holding){history->site, sum->bytes + history->change[kept].bytes,
                                    sum->allocs + history->change[kept].allocs};
            add(&builder, *sum);
        }
        g_ptr_array_add(inventories, finish(&builder));
    }
    rows_clear(&histories);
    return inventories;
}

const struct inventory *inventory_nearest(const struct profile *profile, int64_t nanos)
{
    const struct inventory *nearest = NULL;
    int64_t least = MAX(profile->process.wall_nanos - nanos, 0);

    EACH_POINTER(struct inventory, inventory, profile->inventories) {
        int64_t distance = MAX(MAX(inventory->first_nanos - nanos, nanos - inventory->nanos), 0);

        /* A spike is unlike the moments around it. */
        if (distance < least && (!inventory->spike || distance < 1000000)) {
            least = distance;
            nearest = inventory;
        }
    }
    return nearest;
}

int64_t inventory_level(const struct inventory *inventory, unsigned placement, bool software_is_host)
{
    int64_t bytes = 0;

    EACH_ITEM(const struct space_level, level, inventory->spaces)
        if (level->space->role == ROLE_OWNED && space_placement(level->space, software_is_host) == placement)
            bytes += level->bytes;
    return bytes;
}

int64_t inventory_in_space(const struct inventory *inventory, const struct space *space)
{
    EACH_ITEM(const struct space_level, level, inventory->spaces)
        if (level->space == space)
            return level->bytes;
    return 0;
}

int64_t inventory_regions_of(const struct inventory *inventory, const struct space *pieces)
{
    int64_t bytes = 0;

    EACH_ITEM(const struct holding, holding, inventory->sites)
        if (site_is_region(holding->site) && holding->site->op->name == pieces->name &&
            holding->site->space->placement == pieces->placement)
            bytes += holding->bytes;
    return bytes;
}

GArray *inventory_holdings(const struct profile *profile, const struct inventory *inventory)
{
    GArray *holdings = g_array_copy(inventory->sites);

    EACH_POINTER(struct site, cached, profile->cached) {
        struct holding unused = {cached, inventory_regions_of(inventory, cached->space) -
                                             inventory_in_space(inventory, cached->space)};

        if (unused.bytes > 0)
            g_array_append_val(holdings, unused);
    }
    return holdings;
}

#include "analysis/pools.h"

#include "analysis/inventories.h"
#include "model/apis.h"

enum { LEAST_IDLE_BYTES = 1 << 20, LEAST_IDLE_NANOS = 100000000 };

static int64_t reserved_for(const struct inventory *inventory, const struct space *space)
{
    EACH_ITEM(const struct space_level, level, inventory->reserves)
        if (level->space == space)
            return level->bytes;
    return -1;
}

/* Resources are not kept by device or memory type, so all of an API's memory is one pool. */
static struct pool_use bound_in(const struct inventory *inventory, const char *api)
{
    struct pool_use use = {text_printf("%s memory", api_title(api)), PLACEMENT_ACCELERATOR, inventory->nanos};

    EACH_ITEM(const struct space_level, level, inventory->spaces) {
        if (level->space->api != api || level->space->estimated)
            continue;
        use.allocated += level->space->role == ROLE_OWNED ? level->bytes : 0;
        use.used += level->space->role == ROLE_BOUND ? level->bytes : 0;
    }
    return use;
}

GArray *pools_in(const struct profile *profile, const struct inventory *inventory)
{
    GArray *pools = g_array_new(false, false, sizeof(struct pool_use));
    g_autoptr(GHashTable) binding_apis = g_hash_table_new(NULL, NULL);

    EACH_POINTER(struct space, space, profile->spaces) {
        struct pool_use use = {space->name, space->placement, inventory->nanos, -1};

        if (space->role == ROLE_BOUND && g_hash_table_add(binding_apis, (void *)space->api))
            g_array_append_vals(pools, (struct pool_use[]){bound_in(inventory, space->api)}, 1);
        if (space->role != ROLE_POOLED && space->role != ROLE_PIECE && !space->reserved)
            continue;
        use.used = inventory_in_space(inventory, space);
        use.allocated = space->role == ROLE_POOLED ? inventory_regions_of(inventory, space)
                                                   : reserved_for(inventory, space);
        g_array_append_val(pools, use);
    }
    return pools;
}

static void add_uses(GPtrArray *histories, const GArray *pools, int64_t nanos)
{
    for (guint i = 0; i < pools->len; i++) {
        struct pool_use use = g_array_index(pools, struct pool_use, i);

        use.nanos = nanos;
        if (i == histories->len)
            g_ptr_array_add(histories, g_array_new(false, false, sizeof use));
        g_array_append_val(histories->pdata[i], use);
    }
}

static bool was_used(const GArray *uses)
{
    EACH_ITEM(const struct pool_use, use, uses)
        if (use->used)
            return true;
    return false;
}

GPtrArray *pools_over_time(const struct profile *profile)
{
    GPtrArray *histories = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    EACH_POINTER(struct inventory, inventory, profile->inventories) {
        g_autoptr(GArray) pools = pools_in(profile, inventory);

        if (inventory->first_nanos < inventory->nanos)
            add_uses(histories, pools, inventory->first_nanos);
        add_uses(histories, pools, inventory->nanos);
    }
    for (guint i = histories->len; i-- > 0;)
        if (!was_used(histories->pdata[i]))
            g_ptr_array_remove_index(histories, i);
    return histories;
}

int64_t pool_idle_bytes(const GArray *uses, int64_t wall_nanos)
{
    const struct pool_use *first_idle = NULL;
    int64_t most_used = 0;
    int64_t least_idle = 0;
    int64_t worst = 0;

    EACH_ITEM(const struct pool_use, use, uses) {
        int64_t idle = use->allocated - use->used;

        most_used = MAX(most_used, use->used);
        if (idle < MAX(use->used, LEAST_IDLE_BYTES) || use->used > most_used / 2 || !most_used) {
            first_idle = NULL;
            continue;
        }
        least_idle = first_idle ? MIN(least_idle, idle) : idle;
        first_idle = first_idle ? first_idle : use;
        if (use->nanos - first_idle->nanos >= MAX(wall_nanos / 5, LEAST_IDLE_NANOS))
            worst = MAX(worst, least_idle);
    }
    return worst;
}

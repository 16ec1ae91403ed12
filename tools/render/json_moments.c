/* Moments, pools over time, and resident memory. */
#include "analysis/pools.h"
#include "analysis/resident.h"
#include "render/json.h"

static json_t *json_of_allocated(const struct pool_use *use)
{
    return use->allocated < 0 ? json_null() : json_integer(use->allocated);
}

static json_t *json_of_pools(const GArray *pools)
{
    json_t *list = json_array();

    EACH_ITEM(const struct pool_use, use, pools)
        if (use->allocated > 0 || use->used)
            json_array_append_new(list, json_pack("{ss ss so sI}", "name", use->name, "placement",
                                                  placement_text(use->placement), "allocated_bytes",
                                                  json_of_allocated(use), "used_bytes", NUMBER(use->used)));
    return list;
}

json_t *json_of_moments(const struct moments *moments)
{
    json_t *list = json_array();

    EACH_POINTER(struct shown_moment, shown, moments->shown) {
        json_t *entry = append_object(list);

        set_text(entry, "for", shown->is_since ? "since" : "at");
        set_text(entry, "process", shown->process);
        set_number(entry, "micros", shown->nanos / 1000);
        set_value(entry, "step", json_of_known((int64_t)shown->step));
        set_flag(entry, "exact", shown->is_exact);
        set_number(entry, "host_bytes", shown->level[PLACEMENT_HOST]);
        set_number(entry, "accelerator_bytes", shown->level[PLACEMENT_ACCELERATOR]);
        set_number(entry, "unattributed_bytes", both(shown->unheld));
        set_value(entry, "pools", json_of_pools(shown->pools));
    }
    return list;
}

json_t *json_of_pools_over_time(const struct profile *profile)
{
    g_autoptr(GPtrArray) pools = pools_over_time(profile);
    json_t *list = json_array();

    EACH_POINTER(GArray, uses, pools) {
        const struct pool_use *first = &g_array_index(uses, struct pool_use, 0);
        json_t *micros = json_array();
        json_t *allocated = json_array();
        json_t *used = json_array();

        EACH_ITEM(const struct pool_use, use, uses) {
            json_array_append_new(micros, json_integer(use->nanos / 1000));
            json_array_append_new(allocated, json_of_allocated(use));
            json_array_append_new(used, json_integer(use->used));
        }
        json_array_append_new(list, json_pack("{ss ss so so so}", "name", first->name, "placement",
                                              placement_text(first->placement), "micros", micros,
                                              "allocated_bytes", allocated, "used_bytes", used));
    }
    return list;
}

static json_t *json_of_parts(const struct parts *parts)
{
    if (!parts->rss)
        return json_null();

    json_t *entry = json_object();

    for (unsigned part = 0; part < PARTS; part++)
        set_number(entry, part_key(part), parts->bytes[part]);
    set_number(entry, "rss_bytes", parts->rss);
    set_number(entry, "private_bytes", parts->private_bytes);
    set_number(entry, "micros", parts->nanos / 1000);
    return entry;
}

json_t *json_of_resident(const struct resident *resident)
{
    if (!resident->peak)
        return json_null();

    const struct site *pin = resident->pin.site;
    json_t *entry = json_pack("{sI sI so so}", "peak_bytes", NUMBER(resident->peak), "own_peak_bytes",
                              NUMBER(resident->own_peak), "at_peak", json_of_parts(&resident->at_peak),
                              "at_exit", json_of_parts(&resident->at_exit));

    if (pin)
        set_value(entry, "pinned_by",
                  json_pack("{ss sI sI so}", "op", site_op(pin), "live_allocs", NUMBER(pin->live_allocs),
                            "pinned_bytes", NUMBER(resident->pin.bytes), "stack",
                            json_of_stack(site_stack(pin))));
    return entry;
}

/* What each of a page's sites held at each moment that was kept. A moment has only what differs from the one
 * before it in the list. */
#include "analysis/inventories.h"
#include "analysis/peak.h"
#include "render/page.h"

struct held {
    int64_t bytes, allocs;
};

struct writer {
    const struct profile *profile;
    const int *rows;
    size_t row_count;
    struct held *before;
    json_t *list;
};

static json_t *changes_to(struct writer *writer, const struct inventory *inventory)
{
    g_autoptr(GArray) holdings = inventory_holdings(writer->profile, inventory);
    g_autofree struct held *before = writer->before;
    struct held *now = writer->before = g_new0(struct held, writer->row_count);
    json_t *changes = json_array();

    EACH_ITEM(const struct holding, holding, holdings) {
        int row = writer->rows[holding->site->index];

        if (row >= 0)
            now[row] = (struct held){now[row].bytes + holding->bytes, now[row].allocs + holding->allocs};
    }
    for (size_t row = 0; row < writer->row_count; row++) {
        int64_t change[] = {(int64_t)row, now[row].bytes - before[row].bytes,
                            now[row].allocs - before[row].allocs};

        for (size_t i = 0; (change[1] || change[2]) && i < G_N_ELEMENTS(change); i++)
            json_array_append_new(changes, json_integer(change[i]));
    }
    return changes;
}

/* `number` is that of a step, or the placement of a spike or peak. */
static void add(struct writer *writer, const struct inventory *inventory, const char *kind, uint64_t number)
{
    bool moved = writer->profile->software_is_host;

    json_array_append_new(
        writer->list,
        json_pack("{ss sI sI sI s[II] sI so}", "kind", kind, "number", NUMBER(number), "from",
                  NUMBER(inventory->first_nanos / 1000), "to", NUMBER(inventory->nanos / 1000), "level",
                  NUMBER(inventory_level(inventory, PLACEMENT_HOST, moved)),
                  NUMBER(inventory_level(inventory, PLACEMENT_ACCELERATOR, moved)), "leftOut",
                  NUMBER(inventory->largest_left_out), "changes", changes_to(writer, inventory)));
}

static void add_and_free(struct writer *writer, struct inventory *inventory, const char *kind,
                         uint64_t number)
{
    add(writer, inventory, kind, number);
    inventory_free(inventory);
}

static void add_steps(struct writer *writer)
{
    g_autoptr(GPtrArray) inventories = inventories_at_steps(writer->profile, writer->rows);
    uint64_t count = writer->profile->steps.count;

    EACH_POINTER(struct inventory, inventory, inventories)
        add(writer, inventory, "step", MIN((inventory_index + 1) * inventory_step_spacing(count), count));
}

json_t *page_moments(const struct profile *profile, const int *rows, size_t row_count)
{
    struct writer writer = {profile, rows, row_count, g_new0(struct held, row_count), json_array()};

    EACH_POINTER(struct inventory, inventory, profile->inventories)
        if (!inventory->spike || inventory != highest_spike(profile, inventory->placement))
            add(&writer, inventory, inventory->spike ? "spike" : "time", inventory->placement);
    if (profile->format > 1)
        add_steps(&writer);
    for (unsigned p = 0; p < PLACEMENTS; p++)
        if (profile->process.peak[p])
            add_and_free(&writer, inventory_of_peak(profile, p), "peak", p);
    add_and_free(&writer, inventory_at_end(profile), "end", 0);
    g_free(writer.before);
    return writer.list;
}

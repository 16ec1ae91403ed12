#include "render/json.h"

static json_t *json_of_change(unsigned has, const struct tally *old, const struct tally *new)
{
    json_t *entry = json_object();

    json_set_columns(entry, change_columns, has, old, new);
    return entry;
}

static json_t *json_of_changes(unsigned has, const GPtrArray *changes, size_t top)
{
    json_t *list = json_array();

    EACH_POINTER(struct change, change, changes) {
        if (change_index == top)
            break;

        json_t *entry = *change->api ? json_pack("{ss ss so}", "op", change->op, "api", change->api, "stack",
                                                 json_of_stack(change->stack))
                                     : json_pack("{ss ss}", "name", change->op, "path", change->op);
        json_object_update_new(entry, json_of_change(has, &change->old, &change->new));
        json_array_append_new(list, entry);
    }
    return list;
}

static int64_t peak_change(const struct diff *diff, unsigned placement)
{
    return summary_peak(diff->new, placement) - summary_peak(diff->old, placement);
}

json_t *json_of_diff(const struct diff *diff, size_t top)
{
    json_t *result = json_object();

    set_number(result, "format", MAX(diff->old->format, diff->new->format));
    set_value(result, "totals",
              json_of_change(diff_has(diff), &diff->old->root.inclusive, &diff->new->root.inclusive));
    set_value(
        result, "peak",
        json_of_placements(peak_change(diff, PLACEMENT_HOST), peak_change(diff, PLACEMENT_ACCELERATOR)));
    set_value(result, "ops", json_of_changes(diff_has(diff), diff->ops, top));
    set_value(result, "sites", json_of_changes(diff_has(diff), diff->sites, top));
    set_text(result, "warning", diff->warning);
    return result;
}

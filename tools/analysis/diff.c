#include "analysis/diff.h"

static int64_t size_of_change(const struct change *change)
{
    int64_t size = 0;

    for (unsigned p = 0; p < PLACEMENTS; p++) {
        size = MAX(size, ABS(change->new.at_peak[p] - change->old.at_peak[p]));
        size = MAX(size, ABS(change->new.live[p] - change->old.live[p]));
        for (unsigned tag = 0; tag < TAGS; tag++)
            size = MAX(size, ABS(change->new.bytes[p][tag] - change->old.bytes[p][tag]));
    }
    return size;
}

static int by_size(gconstpointer first, gconstpointer second)
{
    const struct change *a = *(struct change *const *)first;
    const struct change *b = *(struct change *const *)second;
    int order = descending(size_of_change(a), size_of_change(b));

    return order ? order : strcmp(a->op, b->op);
}

static void add_rows(GPtrArray *changes, GHashTable *index, const struct rows *rows, bool is_new)
{
    EACH_POINTER(struct row, row, rows->all) {
        const void *key = row->space ? text_printf("%p %s %u", (const void *)stack_by_name(row->stack),
                                                   row->space->api, row->space->role)
                                     : row->path;
        struct change *change = g_hash_table_lookup(index, key);

        if (!change) {
            g_ptr_array_add(changes, change = g_new0(struct change, 1));
            g_hash_table_insert(index, (void *)key, change);
        }
        change->op = row->path;
        change->stack = row->stack;
        change->api = row->space ? row->space->api : "";
        tally_add(is_new ? &change->new : &change->old, &row->self);
    }
}

static GPtrArray *changes_between(const struct rows *old, const struct rows *new)
{
    GPtrArray *changes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) index = g_hash_table_new(NULL, NULL);

    add_rows(changes, index, old, false);
    add_rows(changes, index, new, true);
    for (guint i = changes->len; i-- > 0;)
        if (!size_of_change(changes->pdata[i]))
            g_ptr_array_remove_index_fast(changes, i);
    g_ptr_array_sort(changes, by_size);
    return changes;
}

static int by_text(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static const char *devices_opened(const struct summary *summary)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    EACH_POINTER(struct device_row, device, summary->devices.all)
        if (device->opened && !g_ptr_array_find(names, device->name, NULL))
            g_ptr_array_add(names, (void *)device->name);
    g_ptr_array_sort(names, by_text);
    g_ptr_array_add(names, NULL);

    g_autofree char *text = g_strjoinv(" and ", (char **)names->pdata);
    return text_intern(*text ? text : "no device");
}

struct diff diff_of(const struct summary *old, const struct summary *new)
{
    struct diff diff = {old, new, changes_between(&old->ops, &new->ops),
                        changes_between(&old->sites, &new->sites), NULL};

    if (devices_opened(old) != devices_opened(new))
        diff.warning = text_printf("The two ran on different devices: the old on %s, the new on %s.",
                                   devices_opened(old), devices_opened(new));
    else if (old->host_unseen != new->host_unseen || old->has_tensorflow != new->has_tensorflow)
        diff.warning = "The two were recorded in different ways, so not all of their figures compare.";
    return diff;
}

void diff_clear(struct diff *diff)
{
    g_ptr_array_unref(diff->ops);
    g_ptr_array_unref(diff->sites);
}

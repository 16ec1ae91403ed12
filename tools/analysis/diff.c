#include "analysis/diff.h"

#include "base/text.h"

static int64_t size_of_change(const struct change *change)
{
    static const enum figure figures[] = {AT_PEAK, LIVE, TEMP, PERSISTENT};
    int64_t size = 0;

    for (unsigned p = 0; p < PLACEMENTS; p++)
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            size = MAX(size, ABS(change->new.of[figures[i]][p] - change->old.of[figures[i]][p]));
    return size;
}

static int64_t size_of_change_in(const struct change *change, enum figure figure)
{
    return ABS(tally_of(&change->new, figure) - tally_of(&change->old, figure));
}

/* What is held comes before what only churns: at their ends, or for two whole runs also at their peaks. */
static int64_t held_change(const struct change *change, const struct diff *diff)
{
    if (diff->old->format < 2 && diff->new->format < 2)
        return 0;
    return MAX(size_of_change_in(change, LIVE),
               diff->old->complete && diff->new->complete ? size_of_change_in(change, AT_PEAK) : 0);
}

static int by_size(gconstpointer first, gconstpointer second, gpointer diff)
{
    const struct change *a = *(struct change *const *)first;
    const struct change *b = *(struct change *const *)second;
    int order = descending(held_change(a, diff), held_change(b, diff));

    order = order ? order : descending(size_of_change(a), size_of_change(b));
    return order ? order : strcmp(a->op, b->op);
}

struct matching {
    GPtrArray *changes;
    GHashTable *index;
};

static struct change *add_row(struct matching *matching, const void *key, const struct row *row, bool is_new)
{
    struct change *change = g_hash_table_lookup(matching->index, key);

    if (!change) {
        g_ptr_array_add(matching->changes, change = g_new0(struct change, 1));
        g_hash_table_insert(matching->index, (void *)key, change);
    }
    change->op = row->title;
    change->api = "";
    tally_add(is_new ? &change->new : &change->old, &row->self);
    return change;
}

static void add_ops(struct matching *matching, const struct summary *summary, bool is_new)
{
    EACH_POINTER(struct op_row, op, summary->ops.all)
        add_row(matching, op->row.title, &op->row, is_new);
}

static void add_sites(struct matching *matching, const struct summary *summary, bool is_new)
{
    EACH_POINTER(struct site_row, site, summary->sites.all) {
        const char *key = text_printf("%p %s %u", (const void *)stack_by_name(site->stack), site->space->api,
                                      site->space->role);
        struct change *change = add_row(matching, key, &site->row, is_new);

        change->stack = site->stack;
        change->api = site->space->api;
        change->is_mapping = text_in_list(site->space->row.title, TEXTS("mmap", "shared memory"));
        change->is_arena = site->stack && strcmp(site->space->row.title, "mmap") == 0 &&
                           frame_is_interpreters(site->stack->frame);
    }
}

static GPtrArray *changes_between(const struct summary *old, const struct summary *new,
                                  void (*add)(struct matching *, const struct summary *, bool))
{
    GPtrArray *changes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) index = g_hash_table_new(NULL, NULL);

    add(&(struct matching){changes, index}, old, false);
    add(&(struct matching){changes, index}, new, true);
    for (guint i = changes->len; i-- > 0;)
        if (!size_of_change(changes->pdata[i]))
            g_ptr_array_remove_index_fast(changes, i);
    g_ptr_array_sort_with_data(changes, by_size, &(struct diff){old, new});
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
    return text_intern(names->len ? text_joined(names, " and ") : "no device");
}

struct diff diff_of(const struct summary *old, const struct summary *new)
{
    struct diff diff = {old, new, changes_between(old, new, add_ops), changes_between(old, new, add_sites),
                        NULL};

    if (devices_opened(old) != devices_opened(new))
        diff.warning = text_printf("The two ran on different devices: the old on %s, the new on %s.",
                                   devices_opened(old), devices_opened(new));
    else if (old->host_unseen != new->host_unseen || old->has_traces != new->has_traces)
        diff.warning = "The two were recorded in different ways, so not all of their figures compare.";
    return diff;
}

void diff_clear(struct diff *diff)
{
    g_ptr_array_unref(diff->ops);
    g_ptr_array_unref(diff->sites);
}

#include "analysis/rows.h"

struct keyed_row {
    struct row row;
    const void *key[2];
};

static guint hash_key(gconstpointer key)
{
    return (guint)hash_pair(((const uintptr_t *)key)[0], ((const uintptr_t *)key)[1]);
}

static gboolean same_key(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, 2 * sizeof(void *)) == 0;
}

static void free_row(void *row)
{
    g_clear_pointer(&((struct row *)row)->children, g_ptr_array_unref);
    g_free(row);
}

void rows_init(struct rows *rows)
{
    *rows = (struct rows){g_ptr_array_new_with_free_func(free_row), g_hash_table_new(hash_key, same_key)};
}

void rows_clear(struct rows *rows)
{
    g_hash_table_unref(rows->index);
    g_ptr_array_unref(rows->all);
}

struct row *rows_find(const struct rows *rows, const void *key, const void *second_key)
{
    return g_hash_table_lookup(rows->index, (const void *[]){key, second_key});
}

struct row *rows_place(struct rows *rows, const char *name, const void *key, const void *second_key)
{
    struct keyed_row *keyed = (struct keyed_row *)rows_find(rows, key, second_key);

    if (!keyed) {
        keyed = g_new(struct keyed_row, 1);
        *keyed = (struct keyed_row){{.name = name, .path = name}, {key, second_key}};
        g_ptr_array_add(rows->all, keyed);
        g_hash_table_insert(rows->index, keyed->key, keyed);
    }
    return &keyed->row;
}

struct row *rows_place_op(struct rows *ops, struct row *parent, const char *name, const char *path)
{
    struct row *op = rows_place(ops, name, path, NULL);

    if (!op->parent) {
        op->path = path;
        op->parent = parent;
        parent->children = parent->children ? parent->children : g_ptr_array_new();
        g_ptr_array_add(parent->children, op);
    }
    return op;
}

void rows_remove_op(struct rows *ops, struct row *op)
{
    g_ptr_array_remove(op->parent->children, op);
    g_hash_table_remove(ops->index, ((struct keyed_row *)op)->key);
    g_ptr_array_remove(ops->all, op);
}

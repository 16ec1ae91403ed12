#include "analysis/rows.h"

static guint hash_key(gconstpointer key)
{
    return (guint)hash_pair(((const uintptr_t *)key)[0], ((const uintptr_t *)key)[1]);
}

static gboolean same_key(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, 2 * sizeof(void *)) == 0;
}

void op_row_free(void *op)
{
    g_clear_pointer(&((struct op_row *)op)->children, g_ptr_array_unref);
    g_free(op);
}

void rows_init(struct rows *rows, size_t row_size, GDestroyNotify free_row)
{
    *rows = (struct rows){g_ptr_array_new_with_free_func(free_row), g_hash_table_new(hash_key, same_key),
                          row_size};
}

void rows_clear(struct rows *rows)
{
    g_hash_table_unref(rows->index);
    g_ptr_array_unref(rows->all);
}

void *rows_find(const struct rows *rows, const void *key, const void *second_key)
{
    return g_hash_table_lookup(rows->index, (const void *[]){key, second_key});
}

void *rows_place(struct rows *rows, const char *title, const void *key, const void *second_key)
{
    if (rows->latest && rows->latest->key[0] == key && rows->latest->key[1] == second_key)
        return rows->latest;

    struct row *row = rows_find(rows, key, second_key);

    if (!row) {
        row = g_malloc0(rows->row_size);
        row->key[0] = key;
        row->key[1] = second_key;
        row->title = title;
        g_ptr_array_add(rows->all, row);
        g_hash_table_add(rows->index, row);
    }
    return rows->latest = row;
}

struct op_row *rows_place_op(struct rows *ops, struct op_row *parent, const char *name, const char *path)
{
    struct op_row *op = rows_place(ops, path, path, NULL);

    if (!op->parent) {
        op->name = name;
        op->parent = parent;
        parent->children = parent->children ? parent->children : g_ptr_array_new();
        g_ptr_array_add(parent->children, op);
    }
    return op;
}

void rows_remove_op(struct rows *ops, struct op_row *op)
{
    ops->latest = NULL;
    g_ptr_array_remove(op->parent->children, op);
    g_hash_table_remove(ops->index, op);
    g_ptr_array_remove(ops->all, op);
}

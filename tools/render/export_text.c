#include "render/exports.h"
#include "render/terminal.h"

/* A spreadsheet runs a cell that starts with one of these, even in quotes. */
static void put_cell(FILE *out, const char *text)
{
    g_autoptr(GString) cell = g_string_new(printable(text));
    char first = cell->str[strspn(cell->str, " ")];

    g_string_replace(cell, "\"", "\"\"", 0);
    fprintf(out, "\"%s%s\"", first && strchr("=+-@", first) ? "'" : "", cell->str);
}

static const struct column *csv_column(unsigned place)
{
    EACH_COLUMN(column, op_columns)
        if (column->csv_place == place)
            return column;
    return NULL;
}

/* New columns go last, and only for a format that has their figures. */
void export_csv(FILE *out, const struct summary *summary)
{
    unsigned count = 0;

    while (csv_column(count + 1) &&
           (csv_column(count + 1)->needs != HAS_OUTPUT || summary_has(summary) & HAS_OUTPUT))
        count++;
    fputs("path,name", out);
    for (unsigned place = 1; place <= count; place++)
        fprintf(out, ",%s", csv_column(place)->key);
    fputs("\r\n", out);
    EACH_POINTER(struct op_row, op, summary->ops.all) {
        put_cell(out, op->row.title);
        fputc(',', out);
        put_cell(out, op->name);
        for (unsigned place = 1; place <= count; place++)
            fprintf(out, ",%" G_GINT64_FORMAT, column_value(csv_column(place), &op->row.self));
        fputs("\r\n", out);
    }
}

static const char *folded_name(const char *name)
{
    static GHashTable *known;

    known = known ? known : g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(known, name))
        g_hash_table_insert(known, (void *)name, g_strdelimit(g_strdup(printable(name)), ";", ','));
    return g_hash_table_lookup(known, name);
}

static void put_site(FILE *out, const struct site_row *site, int64_t value)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const struct stack *stack = site->stack; stack; stack = stack->caller)
        g_ptr_array_add(names, (void *)folded_name(stack->frame->language
                                                       ? text_printf("%s (%s)", stack->frame->symbol,
                                                                     frame_place(stack->frame))
                                                       : frame_short_function(stack->frame)));
    fputs(placement_text(site->space->placement), out);
    for (guint i = names->len; i-- > 0;)
        fprintf(out, ";%s", (const char *)names->pdata[i]);
    fprintf(out, " %" G_GINT64_FORMAT "\n", value);
}

static int64_t weight_of(const struct site_row *site, enum weight weight)
{
    const struct tally *tally = &site->row.self;
    int64_t values[] = {tally_bytes(tally), tally_of(tally, AT_PEAK), tally_of(tally, LIVE),
                        site->leaked_bytes, tally_of(tally, ALLOCS)};

    return role_is_summed(site->space->role) ? MAX(values[weight], 0) : 0;
}

/* With too many stacks, those that no flame graph could show are merged. */
static int64_t least_weight_listed(const struct summary *summary, enum weight weight)
{
    int64_t total = 0;

    if (!summary_has_too_many_stacks(summary))
        return 1;
    EACH_POINTER(struct site_row, site, summary->sites.all)
        total += weight_of(site, weight);
    return total / MANY_STACKS + 1;
}

static void put_sites(FILE *out, const struct summary *summary, enum weight weight)
{
    int64_t least = least_weight_listed(summary, weight);
    int64_t small[PLACEMENTS] = {0};

    EACH_POINTER(struct site_row, site, summary->sites.all) {
        if (weight_of(site, weight) >= least)
            put_site(out, site, weight_of(site, weight));
        else
            small[site->space->placement] += weight_of(site, weight);
    }
    for (unsigned p = 0; p < PLACEMENTS; p++)
        if (small[p])
            fprintf(out, "%s;(small stacks) %" G_GINT64_FORMAT "\n", placement_text(p), small[p]);
}

void export_folded(FILE *out, const struct summary *summary, enum weight weight)
{
    put_sites(out, summary, weight);
    /* A traced op has bytes with no allocations, and so no stack. It stands for one. */
    EACH_POINTER(struct op_row, op, summary->ops.all)
        for (unsigned p = 0; weight == WEIGHT_BYTES && p < PLACEMENTS; p++)
            if (!tally_of(&op->row.self, ALLOCS) && tally_bytes_in(&op->row.self, p) > 0)
                fprintf(out, "%s;%s %" G_GINT64_FORMAT "\n", placement_text(p), folded_name(op->row.title),
                        tally_bytes_in(&op->row.self, p));
}

#include "render/exports.h"
#include "render/terminal.h"

/* A spreadsheet runs a cell that starts with one of these, even in quotes. */
static void put_cell(FILE *out, const char *text)
{
    g_autoptr(GString) cell = g_string_new(printable(text));
    char first = cell->str[strspn(cell->str, " ")];

    g_string_replace(cell, "\"", "\"\"", 0);
    fprintf(out, "\"%s%s\",", first && strchr("=+-@", first) ? "'" : "", cell->str);
}

void export_csv(FILE *out, const struct summary *summary)
{
    fputs("path,name,calls,host_temp_bytes,host_persistent_bytes,accelerator_temp_bytes,accelerator_"
          "persistent_bytes,"
          "cpu_micros,accelerator_micros,allocs,at_peak_bytes,live_bytes\r\n",
          out);
    EACH_POINTER(struct row, op, summary->ops.all) {
        const struct tally *tally = &op->self;
        int64_t figures[] = {op->calls,
                             tally->bytes[PLACEMENT_HOST][TEMP],
                             tally->bytes[PLACEMENT_HOST][PERSISTENT],
                             tally->bytes[PLACEMENT_ACCELERATOR][TEMP],
                             tally->bytes[PLACEMENT_ACCELERATOR][PERSISTENT],
                             op->nanos[PLACEMENT_HOST] / 1000,
                             op->nanos[PLACEMENT_ACCELERATOR] / 1000,
                             tally->allocs,
                             both(tally->at_peak),
                             both(tally->live)};

        put_cell(out, op->path);
        put_cell(out, op->name);
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            fprintf(out, "%" G_GINT64_FORMAT "%s", figures[i], i + 1 < G_N_ELEMENTS(figures) ? "," : "\r\n");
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

static void put_site(FILE *out, const struct row *site, int64_t value)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const struct stack *stack = site->stack; stack; stack = stack->caller)
        g_ptr_array_add(names, (void *)folded_name(frame_short_function(stack->frame)));
    fputs(placement_text(site->space->placement), out);
    for (guint i = names->len; i-- > 0;)
        fprintf(out, ";%s", (const char *)names->pdata[i]);
    fprintf(out, " %" G_GINT64_FORMAT "\n", value);
}

void export_folded(FILE *out, const struct summary *summary, enum weight weight)
{
    EACH_POINTER(struct row, site, summary->sites.all) {
        int64_t values[] = {tally_bytes(&site->self), both(site->self.at_peak), both(site->self.live),
                            site->leaked_bytes, site->self.allocs};

        if (site->space->role == ROLE_OWNED && values[weight] > 0)
            put_site(out, site, values[weight]);
    }
    /* TensorFlow has no stacks, so its ops stand for them. */
    EACH_POINTER(struct row, op, summary->ops.all)
        for (unsigned p = 0; !summary->main && weight == WEIGHT_BYTES && p < PLACEMENTS; p++)
            if (both(op->self.bytes[p]) > 0)
                fprintf(out, "%s;%s %" G_GINT64_FORMAT "\n", placement_text(p), folded_name(op->path),
                        both(op->self.bytes[p]));
}

#include "render/exports.h"
#include "render/json.h"

/* A page with more of these would be slow, and nobody would read them. */
enum { FINDINGS_SHOWN = 200, OPS_SHOWN = 20000 };

/* tools/report/, put together by the build. The data goes where this mark is. */
#define DATA_MARK "/*DATA*/"
__asm__(".pushsection .rodata\nreport_page: .incbin \"" REPORT_PAGE "\"\n.byte 0\n.popsection");
extern const char report_page[] __attribute__((visibility("hidden")));

/* All stacks as one tree of function names, in columns. */
struct flames {
    GHashTable *nodes, *name_indices;
    json_t *names, *parents, *node_names;
};

static json_int_t node_for(struct flames *flames, const struct stack *stack)
{
    g_autoptr(GPtrArray) missing = g_ptr_array_new();

    for (; stack && !g_hash_table_contains(flames->nodes, stack); stack = stack->caller)
        g_ptr_array_add(missing, (void *)stack);

    json_int_t node = stack ? GPOINTER_TO_INT(g_hash_table_lookup(flames->nodes, stack)) : -1;
    for (guint i = missing->len; i-- > 0;) {
        const char *name = frame_short_function(((const struct stack *)missing->pdata[i])->frame);

        if (!g_hash_table_contains(flames->name_indices, name)) {
            g_hash_table_insert(flames->name_indices, (void *)name,
                                GSIZE_TO_POINTER(json_array_size(flames->names)));
            json_array_append_new(flames->names, json_string(name));
        }
        json_array_append_new(flames->parents, json_integer(node));
        json_array_append_new(flames->node_names,
                              json_integer(GPOINTER_TO_INT(g_hash_table_lookup(flames->name_indices, name))));
        node = (json_int_t)json_array_size(flames->parents) - 1;
        g_hash_table_insert(flames->nodes, missing->pdata[i], GINT_TO_POINTER(node));
    }
    return node;
}

static json_t *json_of_flames(const struct summary *summary)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) name_indices = g_hash_table_new(NULL, NULL);
    struct flames flames = {nodes, name_indices, json_array(), json_array(), json_array()};
    json_t *sites = json_array();

    EACH_POINTER(struct site_row, site, summary->sites.all)
        if (role_is_summed(site->space->role) && site->stack)
            json_array_append_new(
                sites, json_pack("[IiIII]", node_for(&flames, stack_by_name(stack_folded(site->stack))),
                                 site->space->placement, NUMBER(tally_of(&site->row.self, AT_PEAK)),
                                 NUMBER(tally_bytes(&site->row.self)), NUMBER(site->leaked_bytes)));
    return json_pack("{so so so so}", "names", flames.names, "parents", flames.parents, "nodeNames",
                     flames.node_names, "sites", sites);
}

static json_t *json_of_lifetime(const struct profile *profile, const struct lifetime *life)
{
    json_t *entry = json_object();

    set_text(entry, "op", site_op(life->site));
    set_text(entry, "name", life->site->name);
    set_number(entry, "bytes", life->bytes);
    set_number(entry, "born", life->born.nanos / 1000);
    set_number(entry, "firstUse", life->first_use.nanos / 1000);
    set_number(entry, "lastUse", life->last_use.nanos / 1000);
    set_number(entry, "died", (life->died.order ? life->died.nanos : profile->process.wall_nanos) / 1000);
    set_flag(entry, "used", life->first_use.order != 0);
    set_flag(entry, "unseen", life->unseen_use);
    return entry;
}

static json_t *json_of_lifetimes(const struct profile *profile)
{
    json_t *list = json_array();

    EACH_POINTER(struct lifetime, life, profile->lifetimes)
        if (life->site->space->role == ROLE_OWNED)
            json_array_append_new(list, json_of_lifetime(profile, life));
    return list;
}

static void keep_first(json_t *list, size_t count)
{
    while (json_array_size(list) > count)
        json_array_remove(list, json_array_size(list) - 1);
}

static json_t *page_data(const struct check *check)
{
    const struct summary *summary = check->summary;
    json_t *data = json_object();
    json_t *findings = json_of_check(check);
    json_t *waste = json_of_waste(summary);

    keep_first(json_object_get(findings, "findings"), FINDINGS_SHOWN);
    keep_first(json_object_get(findings, "notes"), FINDINGS_SHOWN);
    keep_first(waste, FINDINGS_SHOWN);

    set_value(data, "view", json_of_view(summary, OPS_SHOWN));
    set_value(data, "check", findings);
    set_number(data, "findingCount", check->findings->len);
    set_number(data, "opCount", summary->ops.all->len);
    set_value(data, "waste", waste);
    set_value(data, "flames", json_of_flames(summary));
    set_value(data, "lifetimes", json_of_lifetimes(summary->main));
    set_number(data, "lifetimesDropped", summary->main->process.lifetimes_dropped);
    return data;
}

void export_html(FILE *out, const struct check *check)
{
    const char *mark = strstr(report_page, DATA_MARK);
    json_t *data = page_data(check);
    g_autofree char *text = json_dumps(data, JSON_COMPACT);
    /* With no "<" in it, nothing in the data can end its script element. */
    g_auto(GStrv) parts = g_strsplit(text, "<", -1);
    g_autofree char *safe = g_strjoinv("\\u003c", parts);

    fprintf(out, "%.*s%s%s", (int)(mark - report_page), report_page, safe, mark + strlen(DATA_MARK));
    json_decref(data);
}

/* The report of a run, and of a diff. */
#include "render/exports.h"
#include "render/page.h"

/* Of many large processes, the first few are shown in full. If room runs out, the least important keep only
 * their largest ops, and then nothing. */
enum { FULL_PROCESSES = 2, SMALLER_SHARE = 8, DETAIL_BYTES = 12 << 20 };

struct listed {
    json_t *process;
    json_t *brief; /* to take the place of its detail; may be NULL */
    size_t bytes;  /* of its detail */
    double importance;
};

struct report {
    struct check *check;
    struct page page;
    GArray *listed;
    size_t detail_bytes;
    unsigned large_processes;
};

struct report *report_new(struct check *check, bool with_source)
{
    struct report report = {check, page_new(with_source), g_array_new(false, false, sizeof(struct listed))};

    return g_memdup2(&report, sizeof report);
}

static void set_detail(struct report *report, struct listed *listed, json_t *detail)
{
    report->detail_bytes -= listed->bytes;
    listed->bytes = detail ? json_dumpb(detail, NULL, 0, JSON_COMPACT) : 0;
    report->detail_bytes += listed->bytes;
    set_value(listed->process, "detail", detail ? detail : json_null());
}

/* The first process stays. False if there is nothing left to cut. */
static bool cut_least_important(struct report *report)
{
    struct listed *least = NULL;

    for (guint i = 1; i < report->listed->len; i++) {
        struct listed *listed = &g_array_index(report->listed, struct listed, i);

        if (listed->bytes &&
            (!least ||
             (!listed->brief == !least->brief ? listed->importance < least->importance : !least->brief)))
            least = listed;
    }
    if (least)
        set_detail(report, least, g_steal_pointer(&least->brief));
    return least != NULL;
}

void report_add(struct profile *profile, void *context)
{
    struct report *report = context;
    guint findings_before = report->check->findings->len;

    check_add(profile, report->check);

    bool is_full =
        profile->sites->len <= PAGE_SITES / SMALLER_SHARE || report->large_processes++ < FULL_PROCESSES;
    bool has_findings =
        report->check->findings->len > findings_before && profile_whose(profile) == IN_SUBJECT;
    struct listed listed = {page_process(profile),
                            report->listed->len ? page_detail(&report->page, profile, 0) : NULL,
                            .importance = (double)both(profile->process.peak) *
                                          (has_findings || profile_used_device_api(profile) ? 1e6 : 1)};

    set_detail(report, &listed,
               page_detail(&report->page, profile, is_full ? PAGE_SITES : PAGE_SITES / SMALLER_SHARE));
    g_array_append_val(report->listed, listed);
    while (report->detail_bytes > DETAIL_BYTES && cut_least_important(report))
        continue;
}

void report_finish(struct report *report, FILE *out)
{
    const struct summary *summary = report->check->summary;
    json_t *data =
        json_pack("{ss ss sb so so s[]}", "title",
                  summary->processes->len ? device_verdict(&summary->devices).text : "A TensorFlow trace",
                  "main", summary->main->label, "sampled", summary->sample_interval != 0, "notes",
                  json_of_texts(summary->notes), "devices", json_of_devices(&summary->devices), "processes");

    EACH_ITEM(const struct listed, listed, report->listed) {
        json_array_append_new(json_object_get(data, "processes"), listed->process);
        json_decref(listed->brief);
    }
    page_add_findings(&report->page, data, report->check);
    page_finish(&report->page, data, out);
    g_array_unref(report->listed);
    g_free(report);
}

/* Ops that did not change are there only if one under them did. */
static void add_changed_op(json_t *list, GHashTable *added, const struct diff *diff, const char *path)
{
    static const struct tally none;
    const struct op_row *old = rows_find(&diff->old->ops, path, NULL);
    const struct op_row *new = rows_find(&diff->new->ops, path, NULL);
    const struct op_row *op = new ? new : old;

    if (!op || !g_hash_table_add(added, (void *)path))
        return;
    add_changed_op(list, added, diff, op->parent->row.title);
    json_array_append_new(list, page_op(op, old ? &old->row.self : &none, new ? &new->row.self : &none));
}

static json_t *detail_of_diff(struct page *page, const struct diff *diff)
{
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    struct page_tree tree = page_tree_new(page);
    json_t *ops = json_array();
    json_t *sites = json_array();

    EACH_POINTER(struct change, change, diff->ops)
        if (change_index < PAGE_SITES)
            add_changed_op(ops, added, diff, change->op);
    EACH_POINTER(struct change, change, diff->sites) {
        for (unsigned p = 0; p < PLACEMENTS && change_index < PAGE_SITES; p++) {
            if (!change->old.of[ALLOCS][p] && !change->new.of[ALLOCS][p])
                continue;
            add_changed_op(ops, added, diff, change->op);
            json_array_append_new(sites, page_site(change->op, page_tree_node(&tree, change->stack), p,
                                                   &change->old, &change->new, 0));
        }
    }

    json_t *detail = json_pack("{so so sI sI}", "ops", ops, "sites", sites, "foldedOps",
                               NUMBER(minus_or_zero(diff->ops->len, PAGE_SITES)), "foldedSites",
                               NUMBER(diff->sites_left_out + minus_or_zero(diff->sites->len, PAGE_SITES)));

    page_tree_finish(&tree, detail);
    return detail;
}

static json_t *json_of_both_peaks(const struct summary *summary)
{
    return json_pack("[II]", NUMBER(summary_peak(summary, PLACEMENT_HOST)),
                     NUMBER(summary_peak(summary, PLACEMENT_ACCELERATOR)));
}

void export_diff_html(FILE *out, const struct diff *diff, bool with_source)
{
    struct page page = page_new(with_source);
    json_t *process = page_process(diff->new->main);
    json_t *notes = json_of_texts(diff->new->notes);

    if (diff->warning)
        json_array_insert_new(notes, 0, json_string(diff->warning));
    set_value(process, "peak", json_of_both_peaks(diff->new));
    set_value(process, "detail", detail_of_diff(&page, diff));
    page_finish(
        &page,
        json_pack("{ss ss so so s[] s[o] s[] s[] si}", "title",
                  text_printf("What changed from %s to %s", diff->old->main->label, diff->new->main->label),
                  "main", diff->new->main->label, "oldPeak", json_of_both_peaks(diff->old), "notes", notes,
                  "devices", "processes", process, "findings", "unchecked", "findingCount", 0),
        out);
}

/* One process's part of a page. Its smallest ops and stacks are folded, and all sums stay exact. */
#include "analysis/notes.h"
#include "analysis/resident.h"
#include "analysis/runtimes.h"
#include "analysis/sorting.h"
#include "render/page.h"

enum { SITES_PER_OP = 4, FEWEST_OPS = 10 };

static void add_figure(json_t *list, const struct tally *old, const struct tally *self, enum figure figure,
                       unsigned placement)
{
    json_array_append_new(
        list, json_integer(tally_in(self, figure, placement) - (old ? tally_in(old, figure, placement) : 0)));
}

static json_t *bytes_in(const struct tally *old, const struct tally *self, unsigned placement)
{
    static const enum figure figures[] = {TEMP, OUTPUT, PERSISTENT, AT_PEAK, LIVE, ALLOCS};
    json_t *list = json_array();

    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        add_figure(list, old, self, figures[i], placement);
    return list;
}

json_t *page_op(const struct op_row *op, const struct tally *old, const struct tally *self)
{
    json_t *others = json_array();

    add_figure(others, old, self, MICROS, PLACEMENT_HOST);
    add_figure(others, old, self, MICROS, PLACEMENT_ACCELERATOR);
    for (unsigned sum = 0; sum < TRACED_SUMS; sum++)
        add_figure(others, old, self, TRACED + sum, BOTH_PLACEMENTS);
    return json_pack("[s s s? o [oo] o]", op->row.title, op->name, op->parent->row.title,
                     op_has_executions(op) && !old ? json_integer(tally_of(self, CALLS)) : json_null(),
                     bytes_in(old, self, PLACEMENT_HOST), bytes_in(old, self, PLACEMENT_ACCELERATOR), others);
}

json_t *page_site(const char *op, json_int_t node, unsigned placement, const struct tally *old,
                  const struct tally *self, int64_t leaked)
{
    return json_pack("[s I i o I]", op, node, placement, bytes_in(old, self, placement), NUMBER(leaked));
}

json_t *page_process(const struct profile *profile)
{
    const struct process *process = &profile->process;
    const int64_t *peak = profile->software_is_host ? process->peak_if_software_is_host : process->peak;
    bool ended_well =
        profile_is_complete(profile) && (process->ending == ENDING_EXEC || process->end_code <= 0);

    return json_pack("{ss ss sb sb ss sb sb sI sI s[II] so}", "label", profile->label, "command",
                     profile_command(profile), "isRun", profile->is_run, "isRank", process->rank >= 0,
                     "ending", ending_text(profile), "endedWell", ended_well, "hostRecorded",
                     !profile_has_gap(profile, GAP_HOST_OFF) && !profile_has_gap(profile, GAP_OWN_MALLOC),
                     "start", NUMBER(process->start_unix_nanos / 1000), "wall",
                     NUMBER(process->wall_nanos / 1000), "peak", NUMBER(peak[PLACEMENT_HOST]),
                     NUMBER(peak[PLACEMENT_ACCELERATOR]), "resident", json_of_resident(&profile->resident));
}

struct placed_site {
    const struct site *site;
    const struct op_row *op;
    double share;
};

struct detail {
    struct profile *profile;
    struct summary *summary;
    GArray *placed;
    int64_t *leaked; /* by site */
    double least_op_share;
    struct rows sites; /* struct shown_site, by op and stack */
    int *rows;         /* see page_moments */
};

struct shown_site {
    struct row row;
    guint index;
    const struct stack *stack;
    unsigned placement;
    int64_t leaked;
};

static void see_site(const struct site *site, const struct op_row *op, void *placed)
{
    g_array_append_vals(placed, &(struct placed_site){site, op}, 1);
}

static double share_of(int64_t part, int64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : 0;
}

/* Never more than that of the op above it. */
static double share_of_op(const struct summary *summary, const struct op_row *op)
{
    static const enum figure figures[] = {TEMP, PERSISTENT, PEAK_LEAST,
                                          LIVE, NANOS,      TRACED + TRACED_REQUESTED};
    double share = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        for (unsigned p = 0; p < PLACEMENTS; p++)
            share = MAX(share,
                        share_of(op->inclusive.of[figures[i]][p], summary->root.inclusive.of[figures[i]][p]));
    return share;
}

/* No more than `most` are above it. */
static double share_to_exceed(GArray *shares, size_t most)
{
    keep_highest(shares, most + 1);
    return shares->len > most ? g_array_index(shares, double, most) : -1;
}

static bool is_shown(const struct detail *detail, const struct op_row *op)
{
    return !op->parent || detail->least_op_share < 0 ||
           (share_of_op(detail->summary, op) > detail->least_op_share && is_shown(detail, op->parent));
}

/* An op's own path, or that of the row into which it is folded. `*parent` becomes that row's. */
static const char *shown_path(const struct detail *detail, const struct op_row *op,
                              const struct op_row **parent)
{
    bool is_own = is_shown(detail, op);

    g_assert(op->parent);
    for (*parent = op->parent; !is_shown(detail, *parent);)
        *parent = (*parent)->parent;
    return is_own ? op->row.title
                  : text_printf("%s%s(smaller ops)", (*parent)->parent ? (*parent)->row.title : "",
                                (*parent)->parent ? "/" : "");
}

static void add_ops(struct detail *detail, json_t *out, size_t most)
{
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(double));
    json_t *list = json_array();
    struct rows folded;
    int64_t folded_count = 0;

    EACH_POINTER(struct op_row, op, detail->summary->ops.all)
        g_array_append_vals(shares, &(double){share_of_op(detail->summary, op)}, 1);
    detail->least_op_share = share_to_exceed(shares, most);
    rows_init(&folded, sizeof(struct op_row), g_free);
    EACH_POINTER(struct op_row, op, detail->summary->ops.all) {
        const struct op_row *parent;
        const char *path = shown_path(detail, op, &parent);
        struct op_row *rest = path == op->row.title ? NULL : rows_place(&folded, path, path, NULL);

        if (!rest) {
            json_array_append_new(list, page_op(op, NULL, &op->row.self));
            continue;
        }
        rest->name = "(smaller ops)";
        rest->parent = (struct op_row *)parent;
        tally_add(&rest->row.self, &op->row.self);
        folded_count++;
    }
    EACH_POINTER(struct op_row, rest, folded.all)
        json_array_append_new(list, page_op(rest, NULL, &rest->row.self));
    rows_clear(&folded);
    set_value(out, "ops", list);
    set_number(out, "foldedOps", folded_count);
}

static void note_leaks(struct detail *detail)
{
    EACH_POINTER(struct leak, leak, detail->profile->leaks)
        if (leak->kind != LEAK_KEPT && !leak_is_runtimes(detail->profile, leak))
            detail->leaked[(leak->held ? leak->held : leak->site)->index] += leak->bytes;
}

static double least_site_share(struct detail *detail, size_t most)
{
    const struct summary *summary = detail->summary;
    g_autoptr(GArray) shares = g_array_sized_new(false, false, sizeof(double), detail->placed->len);

    EACH_ITEM(struct placed_site, placed, detail->placed) {
        const struct site *site = placed->site;
        unsigned p = space_placement(site->space, summary->software_is_host);

        prefetch_site_after(site);
        placed->share = MAX(share_of(site->peak_bytes, summary_peak(summary, p)),
                            share_of(site->bytes, tally_bytes_in(&summary->root.inclusive, p)));
        placed->share += detail->leaked[site->index] != 0;
        /* Ties would leave room unused. */
        placed->share *= 1 - 0x1p-40 * site->index;
        g_array_append_val(shares, placed->share);
    }
    return share_to_exceed(shares, most);
}

static const char *remembered_path(const struct detail *detail, const struct op_row *op, GHashTable *paths)
{
    const char *path = g_hash_table_lookup(paths, op);
    const struct op_row *parent;

    if (!path)
        g_hash_table_insert(paths, (void *)op, (void *)(path = shown_path(detail, op, &parent)));
    return path;
}

static void add_site(struct detail *detail, const struct placed_site *placed, bool is_apart, const char *path)
{
    const struct site *site = placed->site;
    const struct stack *stack = is_apart ? site_stack(site) : NULL;
    unsigned placement = space_placement(site->space, detail->summary->software_is_host);
    guint count = detail->sites.all->len;
    struct shown_site *shown = rows_place(&detail->sites, path, path, (void *)((uintptr_t)stack + placement));

    prefetch_site_after(site);
    if (detail->sites.all->len > count)
        *shown = (struct shown_site){shown->row, count, stack, placement};
    tally_add_site(&shown->row.self, site, detail, placement);
    shown->leaked += detail->leaked[site->index];
    detail->rows[site->index] = (int)shown->index;
}

static void add_sites(struct detail *detail, struct page *page, json_t *out, size_t most)
{
    g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
    double least = least_site_share(detail, most);
    struct page_tree tree = page_tree_new(page);
    json_t *list = json_array();
    int64_t folded = 0;

    EACH_ITEM(const struct placed_site, placed, detail->placed) {
        add_site(detail, placed, placed->share > least, remembered_path(detail, placed->op, paths));
        folded += placed->share <= least;
    }
    EACH_POINTER(struct shown_site, site, detail->sites.all)
        json_array_append_new(list, page_site(site->row.title, page_tree_node(&tree, site->stack),
                                              site->placement, NULL, &site->row.self, site->leaked));
    page_tree_finish(&tree, out);
    set_value(out, "sites", list);
    set_number(out, "foldedSites", folded);
}

static json_t *json_of_lifetimes(const struct profile *profile)
{
    json_t *list = json_array();

    EACH_POINTER(struct lifetime, life, profile->lifetimes)
        if (life->site->space->role == ROLE_OWNED)
            json_array_append_new(
                list,
                json_pack("{ss ss sI sI sI sI sI sb sb}", "op", site_op(life->site), "name", life->site->name,
                          "bytes", NUMBER(life->bytes), "born", NUMBER(life->born.nanos / 1000), "firstUse",
                          NUMBER(life->first_use.nanos / 1000), "lastUse",
                          NUMBER(life->last_use.nanos / 1000), "died",
                          NUMBER((life->died.order ? life->died.nanos : profile->process.wall_nanos) / 1000),
                          "used", life->first_use.order != 0, "unseen", life->unseen_use));
    return list;
}

static void add_run(const struct detail *detail, json_t *out)
{
    static const char *const keys[] = {"timeline", "steps", "training", "kernels"};
    json_t *view = json_of_view(detail->summary, 0);

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set(out, keys[i], json_object_get(view, keys[i]));
    json_decref(view);
    set_value(out, "moments", page_moments(detail->profile, detail->rows, detail->sites.all->len));
    set_value(out, "lifetimes", json_of_lifetimes(detail->profile));
    set_number(out, "lifetimesDropped", detail->profile->process.lifetimes_dropped);
    set_text(out, "residentAdvice", resident_advice(&detail->profile->resident));
}

json_t *page_detail(struct page *page, struct profile *profile, size_t most_sites)
{
    size_t places = profile->sites->len + profile->cached->len;
    g_autoptr(Summary) summary = summary_new();
    g_autoptr(GArray) placed = g_array_sized_new(false, false, sizeof(struct placed_site), (guint)places);
    g_autofree int64_t *leaked = g_new0(int64_t, places);
    g_autofree int *rows = g_new(int, places + 1);
    struct detail detail = {profile, summary, placed, leaked,
                            .rows = memset(rows, -1, places * sizeof *rows)};
    json_t *out = json_object();

    summary->software_is_host = profile->software_is_host;
    summary->grouping = OPS_AT_A_GLANCE;
    summary->see_site = see_site;
    summary->context = placed;
    summary_add(profile, summary);
    summary_finish(summary);
    rows_init(&detail.sites, sizeof(struct shown_site), g_free);
    note_leaks(&detail);
    add_ops(&detail, out, MAX(most_sites / SITES_PER_OP, FEWEST_OPS));
    add_sites(&detail, page, out, most_sites);
    if (profile->is_run && most_sites)
        add_run(&detail, out);
    rows_clear(&detail.sites);
    return out;
}

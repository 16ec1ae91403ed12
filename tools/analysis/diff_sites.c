/* Making a stack costs far more than comparing its hash, and of a million sites few change. So each summary
 * sorts its sites' keys into bins, with a checksum of their figures, and equal bins are passed over. */
#include "analysis/diff.h"

#include "analysis/sorting.h"

enum { LIVE_CHANGE, AT_PEAK_CHANGE, TEMP_CHANGE, PERSISTENT_CHANGE, CHANGES };
enum { BINS = 1 << 16 };

struct key_change {
    int64_t by[CHANGES];
};

struct sieve {
    const uint64_t *old_checksums, *new_checksums;
    GHashTable *places; /* by key: 1 more than the place in `changes`, and after keep_largest a site */
    GArray *changes;
    bool ranks_by_peak;
    int64_t sign;
};

static struct key_change change_by(const struct site *site, int64_t sign)
{
    return (struct key_change){{[LIVE_CHANGE] = sign * site->live_bytes,
                                [AT_PEAK_CHANGE] = sign * site->at_peak,
                                [TEMP_CHANGE] = sign * (site->bytes - site->persistent_bytes),
                                [PERSISTENT_CHANGE] = sign * site->persistent_bytes}};
}

static uint64_t add_to_bin(const struct summary *summary, const struct site *site)
{
    uint64_t *checksums = summary->context;
    uint64_t key = hash_pair(stack_hash_by_name(site->stack, summary->grouping != OPS_PLAIN),
                             (uintptr_t)site->space->api + site->space->placement);
    struct key_change change = change_by(site, 1);

    for (int i = 0; i < CHANGES; i++)
        checksums[key % BINS] += (uint64_t)change.by[i] * (hash_pair(key, i) | 1);
    return key;
}

void diff_defer_sites(struct summary *summary)
{
    summary->defer_site = add_to_bin;
    summary->context = g_new0(uint64_t, BINS);
}

typedef void site_visitor(struct sieve *sieve, const struct deferred *deferred, const struct site *site,
                          void *key);

static void visit_changed_bins(struct sieve *sieve, const struct summary *summary, site_visitor *visit)
{
    EACH_POINTER(struct deferred, deferred, summary->deferred) {
        EACH_POINTER(struct site, site, deferred->sites) {
            uint64_t key = deferred->of_site[site_index].key;

            if (!deferred->of_site[site_index].op ||
                sieve->old_checksums[key % BINS] == sieve->new_checksums[key % BINS])
                continue;
            prefetch_site_after(site);
            visit(sieve, deferred, site, (void *)key);
        }
    }
}

static void note_change(struct sieve *sieve, const struct deferred *deferred, const struct site *site,
                        void *key)
{
    struct key_change change = change_by(site, sieve->sign);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(sieve->places, key));

    (void)deferred;
    if (!place) {
        place = g_array_set_size(sieve->changes, sieve->changes->len + 1)->len;
        g_hash_table_insert(sieve->places, key, GUINT_TO_POINTER(place));
    }
    for (int i = 0; i < CHANGES; i++)
        g_array_index(sieve->changes, struct key_change, place - 1).by[i] += change.by[i];
}

/* As a diff ranks them: by what is held, and under 1 by the rest. 0 for no change. */
static double rank_of(const struct sieve *sieve, const struct key_change *change)
{
    int64_t held =
        MAX(ABS(change->by[LIVE_CHANGE]), sieve->ranks_by_peak ? ABS(change->by[AT_PEAK_CHANGE]) : 0);
    int64_t any = 0;

    for (int i = 0; i < CHANGES; i++)
        any = MAX(any, ABS(change->by[i]));
    return held ? (double)held : (double)any * 0x1p-64;
}

struct ranked_key {
    double rank;
    void *key;
};

/* Leaves in `places` the keys of the `most` largest changes. Returns how many other keys changed. */
static size_t keep_largest(struct sieve *sieve, size_t most)
{
    g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(struct ranked_key));
    GHashTableIter each;
    void *key, *place;

    for (g_hash_table_iter_init(&each, sieve->places); g_hash_table_iter_next(&each, &key, &place);) {
        struct ranked_key entry = {
            rank_of(sieve, &g_array_index(sieve->changes, struct key_change, GPOINTER_TO_UINT(place) - 1)),
            key};

        if (entry.rank > 0)
            g_array_append_val(ranked, entry);
    }

    size_t left_out = minus_or_zero(ranked->len, most);

    keep_highest(ranked, most);
    g_hash_table_remove_all(sieve->places);
    for (guint i = 0; i < ranked->len; i++)
        g_hash_table_insert(sieve->places, g_array_index(ranked, struct ranked_key, i).key, NULL);
    return left_out;
}

/* The first site with a key stands for all that have it. */
static void add_if_kept(struct sieve *sieve, const struct deferred *deferred, const struct site *site,
                        void *key)
{
    void *first;

    if (!g_hash_table_lookup_extended(sieve->places, key, NULL, &first))
        return;
    if (!first)
        g_hash_table_insert(sieve->places, key, first = (void *)site);
    summary_add_deferred(deferred, site, first);
}

static size_t add_largest_changes(const struct summary *old, const struct summary *new, size_t most)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) changes = g_array_new(false, true, sizeof(struct key_change));
    bool both_complete = old->complete && new->complete;
    struct sieve sieve = {old->context, new->context, places, changes, both_complete, -1};

    visit_changed_bins(&sieve, old, note_change);
    sieve.sign = 1;
    visit_changed_bins(&sieve, new, note_change);

    size_t left_out = keep_largest(&sieve, most);

    visit_changed_bins(&sieve, new, add_if_kept);
    visit_changed_bins(&sieve, old, add_if_kept);
    return left_out;
}

static void add_all(const struct summary *summary)
{
    EACH_POINTER(struct deferred, deferred, summary->deferred)
        EACH_POINTER(struct site, site, deferred->sites)
            if (deferred->of_site[site_index].op)
                summary_add_deferred(deferred, site, site);
}

size_t diff_add_sites(struct summary *old, struct summary *new, size_t most)
{
    size_t left_out = 0;

    if (MAX(old->main->sites->len, new->main->sites->len) > MANY_STACKS) {
        left_out = add_largest_changes(old, new, most);
    } else {
        add_all(new);
        add_all(old);
    }
    g_clear_pointer(&old->context, g_free);
    g_clear_pointer(&new->context, g_free);
    return left_out;
}

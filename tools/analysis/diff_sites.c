/* Making a stack costs far more than comparing its hash, and of a million sites few change. */
#include "analysis/diff.h"

#include "analysis/sorting.h"

enum { LIVE_CHANGE, AT_PEAK_CHANGE, TEMP_CHANGE, PERSISTENT_CHANGE, CHANGES };

struct key_change {
    int64_t by[CHANGES];
};

struct sieve {
    GHashTable *places; /* by hash: 1 more than the place in `changes`, and after keep_largest a site */
    GArray *changes;
    bool with_calls, ranks_by_peak;
    int64_t sign;
};

static void *key_of(const struct sieve *sieve, const struct site *site)
{
    return (void *)hash_pair(stack_hash_by_name(site->stack, sieve->with_calls),
                             (uintptr_t)site->space->api + site->space->placement);
}

static const struct site *note_site(const struct site *site, void *context)
{
    struct sieve *sieve = context;
    void *key = key_of(sieve, site);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(sieve->places, key));

    if (!place) {
        place = g_array_set_size(sieve->changes, sieve->changes->len + 1)->len;
        g_hash_table_insert(sieve->places, key, GUINT_TO_POINTER(place));
    }

    int64_t *by = g_array_index(sieve->changes, struct key_change, place - 1).by;

    by[LIVE_CHANGE] += sieve->sign * site->live_bytes;
    by[AT_PEAK_CHANGE] += sieve->sign * site->at_peak;
    by[TEMP_CHANGE] += sieve->sign * (site->bytes - site->persistent_bytes);
    by[PERSISTENT_CHANGE] += sieve->sign * site->persistent_bytes;
    return NULL;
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

/* The first site with a key stands for all that have it. */
static const struct site *if_changed_enough(const struct site *site, void *context)
{
    GHashTable *kept = ((struct sieve *)context)->places;
    void *key = key_of(context, site);
    void *first;

    if (!g_hash_table_lookup_extended(kept, key, NULL, &first))
        return NULL;
    if (!first)
        g_hash_table_insert(kept, key, first = (void *)site);
    return first;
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

static const struct site *any_site(const struct site *site, void *context)
{
    (void)context;
    return site;
}

size_t diff_add_sites(struct summary *old, struct summary *new, size_t most)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) changes = g_array_new(false, true, sizeof(struct key_change));
    bool both_complete = old->complete && new->complete;
    struct sieve sieve = {places, changes, new->grouping != OPS_PLAIN, both_complete};
    bool is_large = MAX(old->main->sites->len, new->main->sites->len) > MANY_STACKS;
    size_t left_out = 0;

    if (is_large) {
        sieve.sign = -1;
        summary_add_sites(old, note_site, &sieve);
        sieve.sign = 1;
        summary_add_sites(new, note_site, &sieve);
        left_out = keep_largest(&sieve, most);
    }
    summary_add_sites(new, is_large ? if_changed_enough : any_site, &sieve);
    summary_add_sites(old, is_large ? if_changed_enough : any_site, &sieve);
    return left_out;
}

#include "analysis/waste.h"

#include "analysis/pools.h"

enum { REPEATED = 3, FEWEST_CHURNS = 4 };

static const struct {
    const char *key, *title, *advice;
} texts[WASTE_KINDS] = {
    [WASTE_UNUSED] = {"never_used", "never used", "No kernel or transfer touched it, so do not allocate it."},
    [WASTE_UNREAD] = {"never_read", "uploaded again and again, and never read",
                      "Nothing reads what is uploaded, so drop the uploads and the allocation."},
    [WASTE_EARLY] = {"allocated_early", "allocated long before its first use",
                     "It sits idle through the peak, so allocate it just before its first use."},
    [WASTE_LATE] = {"held_late", "held long after its last use",
                    "It sits idle through the peak, so free it once its last use has finished."},
    [WASTE_CHURN] = {"recreated", "created and destroyed in every step",
                     "It has the same size each time, so keep one and reuse it to save the driver's work."},
    [WASTE_IDLE_POOL] =
        {"idle_pool", "a pool that stays large after its load has gone",
         "That much lay unused for a fifth of the run or more, so trim the pool when its load falls."},
    [WASTE_UNKNOWN] =
        {"unknown", "use unknown",
         "It is mapped, shared or reached by address, so its uses cannot be seen and there is no advice."},
};

const char *waste_key(enum waste_kind kind)
{
    return texts[kind].key;
}

const char *waste_title(enum waste_kind kind)
{
    return texts[kind].title;
}

const char *waste_advice(enum waste_kind kind)
{
    return texts[kind].advice;
}

/* The run as a list of moments, with the bytes that were live after each. */
struct replay {
    const struct profile *profile;
    GPtrArray *lifetimes;
    GArray *orders;
    int64_t *levels, *changes;
    int64_t peak;
};

static int by_order(gconstpointer a, gconstpointer b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* 0 stands for the end of the run. */
static guint moment_of(const struct replay *replay, struct moment moment)
{
    uint64_t order = moment.order;
    guint index = replay->orders->len;

    if (order)
        g_array_binary_search(replay->orders, &order, by_order, &index);
    return index;
}

static void hold(struct replay *replay, guint from, guint to, int64_t bytes)
{
    replay->changes[from] += bytes;
    replay->changes[MAX(from, to)] -= bytes;
}

/* The peak with the pending changes applied, which it then forgets. */
static int64_t peak_after_changes(struct replay *replay, bool keep)
{
    int64_t change = 0;
    int64_t peak = 0;

    for (guint i = 0; i < replay->orders->len; i++) {
        change += replay->changes[i];
        peak = MAX(peak, replay->levels[i] + change);
        replay->levels[i] += keep ? change : 0;
    }
    memset(replay->changes, 0, (replay->orders->len + 1) * sizeof *replay->changes);
    return peak;
}

static bool shows(const struct lifetime *life, enum waste_kind kind)
{
    bool unread = life->uploads >= REPEATED && !life->reads;

    if (kind == WASTE_CHURN)
        return life->died.order && life->died_step - life->born_step <= 1;
    /* What the driver sizes for itself, such as a swapchain, is not the program's to trim. */
    if (life->unseen_use)
        return kind == WASTE_UNKNOWN && !life->site->space->estimated;
    return kind == WASTE_UNUSED   ? !life->first_use.order
           : kind == WASTE_UNREAD ? unread
                                  : kind != WASTE_UNKNOWN && life->first_use.order && !unread;
}

static void take_advice(struct replay *replay, const struct lifetime *life, enum waste_kind kind)
{
    guint from = kind == WASTE_LATE ? moment_of(replay, life->last_use) + 1 : moment_of(replay, life->born);
    guint to = moment_of(replay, kind == WASTE_EARLY ? life->first_use : life->died);

    if (kind < WASTE_CHURN)
        hold(replay, MIN(from, replay->orders->len), to, -life->bytes);
}

/* The kept lifetimes may be a sample of the site's, so its counters must agree. */
static bool is_churn(const struct profile *profile, const struct lifetime *const *lives,
                     const struct waste *waste, guint count)
{
    const struct site *site = lives[0]->site;
    uint64_t first_step = UINT64_MAX;
    uint64_t last_step = 0;

    for (guint i = 0; i < count; i++) {
        if (lives[i]->bytes != lives[0]->bytes)
            return false;
        first_step = MIN(first_step, lives[i]->born_step);
        last_step = MAX(last_step, lives[i]->born_step);
    }
    return waste->count + 1 >= count && last_step - first_step + 1 >= FEWEST_CHURNS &&
           site->bytes == site->allocs * lives[0]->bytes &&
           (uint64_t)MAX(site->allocs, count) + 1 >= profile->steps.count / 10 * 9;
}

static bool is_worth_advice(const struct profile *profile, const struct lifetime *const *lives,
                            const struct waste *waste, guint count)
{
    if (waste->kind == WASTE_EARLY || waste->kind == WASTE_LATE)
        return waste->saving > 0;
    return waste->kind != WASTE_CHURN || is_churn(profile, lives, waste, count);
}

static void judge_site(struct replay *replay, const struct lifetime *const *lives, guint count, GArray *found)
{
    const struct profile *profile = replay->profile;
    const struct site *site = lives[0]->site;

    for (enum waste_kind kind = 0; kind <= WASTE_UNKNOWN; kind++) {
        struct waste waste = {kind, site_op(site), site->name, site_stack(site),
                              .saving_is_bound = profile->process.lifetimes_dropped > 0};

        for (guint i = 0; i < count; i++) {
            if (shows(lives[i], kind)) {
                waste.count++;
                waste.bytes += lives[i]->bytes;
                take_advice(replay, lives[i], kind);
            }
        }
        if (!waste.count)
            continue;
        waste.saving = replay->peak - peak_after_changes(replay, false);
        /* With lifetimes missing, the replay's peak may not be the run's, and then says nothing. */
        if (replay->peak != profile->process.peak[PLACEMENT_ACCELERATOR] && waste.saving_is_bound)
            waste.saving = kind <= WASTE_UNREAD ? MIN(waste.saving, site->at_peak) : 0;
        if (is_worth_advice(profile, lives, &waste, count))
            g_array_append_val(found, waste);
    }
}

static int by_site(gconstpointer a, gconstpointer b)
{
    return descending((*(struct lifetime *const *)b)->site->index,
                      (*(struct lifetime *const *)a)->site->index);
}

static int by_saving(gconstpointer first, gconstpointer second)
{
    const struct waste *a = first;
    const struct waste *b = second;

    if ((a->kind == WASTE_UNKNOWN) != (b->kind == WASTE_UNKNOWN))
        return a->kind == WASTE_UNKNOWN ? 1 : -1;
    return a->saving != b->saving ? descending(a->saving, b->saving) : descending(a->bytes, b->bytes);
}

static void list_moments(struct replay *replay)
{
    EACH_POINTER(struct lifetime, life, replay->profile->lifetimes) {
        const struct space *space = life->site->space;

        if (space->role == ROLE_OWNED && space->placement == PLACEMENT_ACCELERATOR) {
            g_ptr_array_add(replay->lifetimes, life);
            g_array_append_vals(
                replay->orders,
                (uint64_t[]){life->born.order, life->first_use.order, life->last_use.order, life->died.order},
                4);
        }
    }
    g_array_sort(replay->orders, by_order);
    g_ptr_array_sort(replay->lifetimes, by_site);
}

static void add_idle_pools(GArray *found, const struct profile *profile)
{
    g_autoptr(GPtrArray) pools = pools_over_time(profile);

    EACH_POINTER(GArray, uses, pools) {
        struct waste waste = {WASTE_IDLE_POOL, g_array_index(uses, struct pool_use, 0).name, "", .count = 1,
                              .bytes = pool_idle_bytes(uses, profile->process.wall_nanos)};

        if (waste.bytes)
            g_array_append_val(found, waste);
    }
}

GArray *waste_of(const struct profile *profile)
{
    GArray *found = g_array_new(false, false, sizeof(struct waste));
    g_autoptr(GPtrArray) lifetimes = g_ptr_array_new();
    g_autoptr(GArray) orders = g_array_new(false, false, sizeof(uint64_t));
    struct replay replay = {.profile = profile, .lifetimes = lifetimes, .orders = orders};

    if (!profile)
        return found;
    list_moments(&replay);
    replay.levels = g_new0(int64_t, orders->len + 1);
    replay.changes = g_new0(int64_t, orders->len + 1);
    EACH_POINTER(struct lifetime, life, lifetimes)
        hold(&replay, moment_of(&replay, life->born), moment_of(&replay, life->died), life->bytes);
    replay.peak = peak_after_changes(&replay, true);

    const struct lifetime *const *lives = (const struct lifetime *const *)lifetimes->pdata;
    for (guint first = 0, end = 0; first < lifetimes->len; first = end) {
        while (end < lifetimes->len && lives[end]->site == lives[first]->site)
            end++;
        judge_site(&replay, lives + first, end - first, found);
    }
    g_free(replay.levels);
    g_free(replay.changes);
    add_idle_pools(found, profile);
    EACH_ITEM(struct waste, waste, found)
        waste->process = profile->label;
    g_array_sort(found, by_saving);
    return found;
}

void waste_sort(GArray *waste)
{
    g_array_sort(waste, by_saving);
}

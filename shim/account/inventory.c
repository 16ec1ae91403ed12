#include "account/inventory.h"

#include "account/site_rows.h"
#include "account/totals.h"
#include "base/vector.h"

/* More are listed than are kept, so that others are at hand when the largest go. */
enum { LISTED_LIMIT = INVENTORY_SITE_LIMIT * 3 / 2, SIZE_CLASSES = 64 * 8 };

static struct {
    struct vector sites; /* of pointers */
    uint32_t first_new;  /* the sites from this row on are listed too */
    uint32_t first_new_single;
    uint64_t largest_unlisted;
    unsigned least_class; /* of those that stayed the last time, if there was no room for all; else 0 */
    uint32_t spare_rows;  /* a list of ledger_holdings */
    uint32_t in_class[SIZE_CLASSES];
} listed;

void inventory_start(void)
{
    listed.sites = (struct vector){0};
    listed.first_new = listed.first_new_single = 1;
    listed.largest_unlisted = listed.spare_rows = listed.least_class = 0;
}

void inventory_list_site(struct ledger_site *site)
{
    if (!(site->step_seen & SITE_UNLISTED))
        return;
    STORE(site->step_seen, site->step_seen & ~SITE_UNLISTED);
    VECTOR_PUSH(&listed.sites, uint32_t, ledger_index_of(&store, TABLE_SITE, site));
}

static size_t listed_count(void)
{
    return listed.sites.count + store_count(TABLE_SITE) - listed.first_new;
}

size_t inventory_cost(void)
{
    return listed_count() + store_count(TABLE_SINGLE) - listed.first_new_single;
}

static void give_up_rows(uint32_t *list)
{
    while (*list) {
        struct ledger_holdings *row = holdings_row(*list);
        uint32_t next = row->next;

        row->next = listed.spare_rows;
        listed.spare_rows = *list;
        *list = next;
    }
}

static void add_holding(uint32_t *list, struct ledger_holding holding)
{
    static const struct ledger_holdings empty;

    if (!*list || holdings_row(*list)->count == HOLDINGS_PER_ROW) {
        uint32_t index = listed.spare_rows ? listed.spare_rows : store_add(TABLE_HOLDINGS, &empty);

        if (!index)
            return;
        listed.spare_rows = holdings_row(index)->next;
        holdings_row(index)->count = 0;
        holdings_row(index)->next = *list;
        *list = index;
    }

    struct ledger_holdings *row = holdings_row(*list);

    row->entries[row->count++] = holding;
}

static bool has_holders(unsigned role)
{
    return role == ROLE_OWNED || role == ROLE_POOLED || role == ROLE_PIECE || role == ROLE_BOUND;
}

/* Eight to each doubling. */
static unsigned size_class(uint64_t bytes)
{
    return age_class(bytes) - age_class(1);
}

static uint32_t site_at(size_t place)
{
    return place < listed.sites.count ? *VECTOR_AT(&listed.sites, uint32_t, place)
                                      : listed.first_new + (uint32_t)(place - listed.sites.count);
}

static uint64_t held_by(const struct ledger_site *site)
{
    return site->in_ops || has_holders(space_row(site->space)->role) ? site_live_bytes(site) : 0;
}

/* Lets through all sites above a class, and `room` of those in it. */
struct cut {
    unsigned class;
    size_t room;
};

static struct cut cut_for(size_t room)
{
    unsigned class = SIZE_CLASSES - 1;

    for (; class && listed.in_class[class] < room; class --)
        room -= listed.in_class[class];
    return (struct cut){class, room};
}

static bool passes(struct cut *cut, uint64_t bytes)
{
    if (size_class(bytes) != cut->class)
        return size_class(bytes) > cut->class;
    return cut->room && cut->room--;
}

/* A single needs no mark: it can only be freed, or become a new site. */
static void unlist(uint32_t slot, uint64_t bytes)
{
    struct ledger_site *site = site_slot_has_single(slot) ? NULL : site_row(site_row_in_slot(slot));

    listed.largest_unlisted = max_u64(listed.largest_unlisted, bytes);
    if (site && !site->driver)
        STORE(site->step_seen, site->step_seen | SITE_UNLISTED);
}

struct holder {
    uint32_t slot, allocs;
    uint64_t bytes;
};

/* Adds it to the holders if it may be large enough to stay. */
static void offer(struct vector *holders, uint32_t slot, uint64_t allocs, uint64_t bytes)
{
    if (bytes && size_class(bytes) >= listed.least_class &&
        VECTOR_PUSH(holders, struct holder, slot, (uint32_t)min_u64(allocs, UINT32_MAX), bytes))
        listed.in_class[size_class(bytes)]++;
    else
        unlist(slot, bytes);
}

static void read_new_singles(struct vector *holders)
{
    for (; listed.first_new_single < store_count(TABLE_SINGLE); listed.first_new_single++) {
        const struct ledger_single *single = single_in_turn(&store, listed.first_new_single);

        if (single_is_live(single, UINT32_MAX))
            offer(holders, slot_of_single(listed.first_new_single), 1, single->size);
    }
}

/* Gives a vector of struct holder. Each site is read once. */
static FLATTEN struct vector read_listed(void)
{
    struct vector holders = {0};

    memset(listed.in_class, 0, sizeof listed.in_class);
    read_new_singles(&holders);
    for (size_t place = 0, count = listed_count(); place < count; place++) {
        const struct ledger_site *site = site_row(site_at(place));

        if (place + SITES_AHEAD / 2 < count)
            site_prefetch(site_row(site_at(place + SITES_AHEAD / 2)), 0);
        offer(&holders, slot_of_site(site_at(place)), site_live_allocs(site), held_by(site));
    }
    return holders;
}

static void add_sites(struct ledger_inventory *inventory)
{
    struct vector holders = read_listed();
    struct cut kept = cut_for(INVENTORY_SITE_LIMIT);
    struct cut stays = cut_for(LISTED_LIMIT);

    listed.sites.count = 0;
    listed.least_class = stays.class;
    EACH(const struct holder, holder, &holders) {
        uint32_t row = passes(&stays, holder->bytes) ? site_row_in_slot(holder->slot) : 0;

        if (row && passes(&kept, holder->bytes))
            add_holding(&inventory->sites, (struct ledger_holding){row, holder->allocs, holder->bytes});
        else
            inventory->largest_left_out = max_u64(inventory->largest_left_out, holder->bytes);
        if (!row || !VECTOR_PUSH(&listed.sites, uint32_t, row))
            unlist(row ? slot_of_site(row) : holder->slot, holder->bytes);
    }
    listed.first_new = store_count(TABLE_SITE);
    inventory->largest_left_out = max_u64(inventory->largest_left_out, listed.largest_unlisted);
    vector_clear(&holders);
}

static void add_spaces(struct ledger_inventory *inventory)
{
    for (uint32_t index = 1; index < store_count(TABLE_SPACE); index++) {
        const struct ledger_space *space = space_row(index);
        int64_t live = index == SPACE_HEAP ? totals_in_heap(false) : LOAD(space->gauge.live);

        if (live > 0 && has_holders(space->role))
            add_holding(&inventory->spaces, (struct ledger_holding){index, 0, (uint64_t)live});
        if (LOAD(space->reserved_now))
            add_holding(&inventory->reserves, (struct ledger_holding){index, 0, LOAD(space->reserved_now)});
    }
}

uint32_t inventory_take(uint32_t index, struct ledger_inventory heading)
{
    ASSERT(lock_is_held(LOCK(ACCOUNT)) && !heading.whole);
    if (!index && !(index = store_add(TABLE_INVENTORY, &heading)))
        return 0;

    struct ledger_inventory *inventory = inventory_row(index);

    STORE(inventory->whole, false);
    give_up_rows(&inventory->sites);
    give_up_rows(&inventory->spaces);
    give_up_rows(&inventory->reserves);
    *inventory = heading;
    add_sites(inventory);
    add_spaces(inventory);
    PUBLISH(inventory->whole, true);
    return index;
}

/* Who held memory at some moments, and what was resident. */
#include "encode/encoder.h"

static size_t room_for(const struct encoder *encoder, uint32_t list, size_t most)
{
    size_t room = 0;

    for (; list && room < most; room += HOLDINGS_PER_ROW)
        list = READ(encoder, HOLDINGS, holdings, list)->next;
    return min_u64(room, most);
}

/* A list may be in mid-change, or damaged. */
static Memprof__Holdings *encode_holdings(struct encoder *encoder, uint32_t list, enum ledger_table table)
{
    size_t room =
        room_for(encoder, list, table == TABLE_SITE ? INVENTORY_SITE_LIMIT : encoder->counts[table]);
    Memprof__Holdings *out = NEW_MESSAGE(encoder, holdings);
    size_t count = 0;

    MAKE_COLUMN(encoder, out, row, room);
    MAKE_COLUMN(encoder, out, bytes, room);
    MAKE_COLUMN(encoder, out, allocs, room);
    for (size_t links = 0; list && links < room; links++) {
        const struct ledger_holdings *link = READ(encoder, HOLDINGS, holdings, list);

        for (size_t i = 0; i < min_u64(link->count, HOLDINGS_PER_ROW) && count < room; i++) {
            out->row[count] = encoder_reference(encoder, table, link->entries[i].row);
            out->bytes[count] = link->entries[i].bytes;
            out->allocs[count] = link->entries[i].allocs;
            count += out->row[count] != 0;
        }
        list = link->next;
    }
    out->n_row = out->n_bytes = out->n_allocs = count;
    return count ? out : NULL;
}

void encode_inventories(struct encoder *encoder)
{
    Memprof__Profile *profile = &encoder->profile;

    profile->inventories =
        SCRATCH_ARRAY(&encoder->scratch, Memprof__Inventory *, encoder->counts[TABLE_INVENTORY]);
    for (uint32_t i = 1; i < encoder->counts[TABLE_INVENTORY]; i++) {
        struct ledger_inventory row = *READ(encoder, INVENTORY, inventory, i);

        if (!row.whole)
            continue;

        Memprof__Inventory *out = profile->inventories[profile->n_inventories++] =
            NEW_MESSAGE(encoder, inventory);

        out->first_nanos = row.first_nanos;
        out->nanos = row.nanos;
        out->spike = row.spike != 0;
        out->placement = row.placement;
        out->largest_left_out = row.largest_left_out;
        out->sites = encode_holdings(encoder, row.sites, TABLE_SITE);
        out->spaces = encode_holdings(encoder, row.spaces, TABLE_SPACE);
        out->reserves = encode_holdings(encoder, row.reserves, TABLE_SPACE);
    }
}

static Memprof__Parts *encode_parts(struct encoder *encoder, const struct ledger_parts *parts)
{
    Memprof__Parts *out = NEW_MESSAGE(encoder, parts);

    MAKE_COLUMN(encoder, out, bytes, PARTS);
    memcpy(out->bytes, parts->bytes, sizeof parts->bytes);
    out->private_bytes = parts->private_bytes;
    out->nanos = parts->nanos;
    return parts_sum(out->bytes) ? out : NULL;
}

void encode_resident(struct encoder *encoder)
{
    const struct ledger_resident *resident = &encoder->ledger->header->resident;
    Memprof__Resident *out = NEW_MESSAGE(encoder, resident);

    out->peak = resident->peak;
    out->own_peak = resident->own_peak;
    out->rss_when_mappings_read = resident->rss_when_mappings_read;
    out->at_peak = encode_parts(encoder, &resident->at_peak);
    out->at_exit = encode_parts(encoder, &resident->latest);
    out->pinning_site = encoder_reference(encoder, TABLE_SITE, resident->pinning_site);
    out->pinned_bytes = resident->pinned_bytes;
    encoder->profile.resident = out->peak ? out : NULL;
}

#include "analysis/excess.h"

#include "analysis/sampling.h"

static int64_t weight_of(const struct site_row *site)
{
    return tally_of(&site->row.self, AT_PEAK) + tally_of(&site->row.self, PEAK_MOST);
}

/* The site that held most at the peak is the place to start. */
static void point_at_largest_site(struct finding *finding, const struct summary *summary, const char *op,
                                  unsigned placement)
{
    const struct site_row *largest = NULL;

    EACH_POINTER(struct site_row, site, summary->sites.all)
        if (role_is_summed(site->space->role) && (!*op || path_is_within(site->row.title, op)) &&
            (placement == BOTH_PLACEMENTS || site->space->placement == placement) &&
            (!largest || weight_of(site) > weight_of(largest)))
            largest = site;
    finding->op = op;
    finding->api = largest ? largest->space->api : "host";
    finding->object = largest ? largest->space->object : "block";
    finding->stack = largest ? largest->stack : NULL;
}

struct finding *excess_add(struct check *check, enum finding_kind kind, const char *op, unsigned placement,
                           int64_t bytes, int64_t limit)
{
    struct finding *finding = finding_new(kind, NULL, "");

    finding->count = 1;
    finding->bytes = bytes;
    finding->limit = limit;
    finding->op = op;
    check->regressions += kind == FINDING_REGRESSION;
    if (check->excesses++ < LOCATED_LIMIT)
        point_at_largest_site(
            finding, check->plain && rows_find(&check->plain->ops, op, NULL) ? check->plain : check->summary,
            op, placement);
    g_ptr_array_add(check->findings, finding);
    return finding;
}

int64_t allowed_for_sampling(const struct summary *summary, unsigned placement, int64_t bytes)
{
    return placement == PLACEMENT_ACCELERATOR ? 0 : sampling_margin(summary->sample_interval, bytes);
}

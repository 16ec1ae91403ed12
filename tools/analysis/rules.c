#include "analysis/rules.h"

enum { DEFAULT_FLOOR = 64 << 10, DEFAULT_TOLERANCE_PERCENT = 5 };

struct rules rules_none(void)
{
    return (struct rules){
        .warmup = -1,
        .growth_floor = -1,
        .max_peak = {-1, -1},
        .max_rss = -1,
        .op_limits = g_array_new(false, false, sizeof(struct op_limit)),
        .tolerance = DEFAULT_TOLERANCE_PERCENT / 100.0,
        .floor = DEFAULT_FLOOR,
        .suppressions = suppressions_new(),
    };
}

struct rules rules_for_report(void)
{
    struct rules rules = rules_none();

    rules.host_leaks = rules.device_leaks = rules.growth = true;
    return rules;
}

void rules_clear(struct rules *rules)
{
    g_array_unref(rules->op_limits);
    g_ptr_array_unref(rules->suppressions);
}

bool rules_limit_bytes(const struct rules *rules)
{
    return rules->max_peak[PLACEMENT_HOST] >= 0 || rules->max_peak[PLACEMENT_ACCELERATOR] >= 0 ||
           rules->max_rss >= 0 || rules->op_limits->len || rules->baseline;
}

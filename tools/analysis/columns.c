#include "analysis/columns.h"

static int64_t peak_is_exact(const struct tally *tally, unsigned placement)
{
    (void)placement;
    return tally_peak_is_exact(tally);
}

static int64_t scratch(const struct tally *tally, unsigned placement)
{
    return tally_in(tally, TEMP, placement) - tally_in(tally, OUTPUT, placement);
}

static int64_t peak_or_traced(const struct tally *tally, unsigned placement)
{
    return tally_in(tally, PEAK_MOST, placement) + tally_in(tally, TRACED + TRACED_PEAK, placement);
}

static int64_t bytes_or_traced(const struct tally *tally, unsigned placement)
{
    return tally_bytes_in(tally, placement) + tally_in(tally, TRACED + TRACED_REQUESTED, placement);
}

#define OF(what) .figure = (what), .placement = BOTH_PLACEMENTS
#define ON_HOST(what) .figure = (what), .placement = PLACEMENT_HOST
#define ON_ACCELERATOR(what) .figure = (what), .placement = PLACEMENT_ACCELERATOR
#define DERIVED(function) .derive = (function), .placement = BOTH_PLACEMENTS
#define HEADING(first, second) .top = (first), .bottom = (second)
#define OF_A_RUN .needs = HAS_RUN, .json_needs = IS_PART
#define SCRATCH_ON(where) .derive = scratch, .placement = (where)
#define PART_OF_TEMP .needs = HAS_OUTPUT, .text_needs = HAS_FRAMEWORK_OPS
#define IF_USED .text_unless = HAS_FRAMEWORK_OPS_ON_HOST_ALONE
#define ONE_PEAK .needs = HAS_RUN, .json_needs = HAS_OUTPUT, .text_needs = HAS_TWO_PEAKS
#define OF_A_TRACE(sum) OF(TRACED + (sum)), .needs = HAS_ONLY_TRACES

// clang-format off
const struct column op_columns[] = {
    {ON_HOST(TEMP), .key = "host_temp_bytes", HEADING("host", "temp"), .sort_name = "host-temp", .csv_place = 2,
     .text_unless = HAS_FRAMEWORK_OPS},
    {SCRATCH_ON(PLACEMENT_HOST), PART_OF_TEMP, .key = "host_scratch_bytes", HEADING("host", "scratch"),
     .sort_name = "host-scratch"},
    {ON_HOST(OUTPUT), PART_OF_TEMP, .key = "host_output_bytes", HEADING("host", "output"),
     .sort_name = "host-output", .csv_place = 11},
    {ON_HOST(PERSISTENT), .key = "host_persistent_bytes", HEADING("host", "persist."),
     .sort_name = "host-persistent", .csv_place = 3},
    {ON_ACCELERATOR(TEMP), .key = "accelerator_temp_bytes", HEADING("accel.", "temp"),
     .sort_name = "accelerator-temp", .csv_place = 4, .text_unless = HAS_FRAMEWORK_OPS},
    {SCRATCH_ON(PLACEMENT_ACCELERATOR), PART_OF_TEMP, IF_USED, .key = "accelerator_scratch_bytes",
     HEADING("accel.", "scratch"), .sort_name = "accelerator-scratch"},
    {ON_ACCELERATOR(OUTPUT), PART_OF_TEMP, IF_USED, .key = "accelerator_output_bytes", HEADING("accel.", "output"),
     .sort_name = "accelerator-output", .csv_place = 12},
    {ON_ACCELERATOR(PERSISTENT), .key = "accelerator_persistent_bytes", HEADING("accel.", "persist."),
     .sort_name = "accelerator-persistent", .csv_place = 5, IF_USED},

    {OF(AT_PEAK), OF_A_RUN, .key = "at_peak_bytes", HEADING("at", "peak"), .spare = 1, .sort_name = "at-peak",
     .csv_place = 9, .text_unless = HAS_TWO_PEAKS},
    {ON_HOST(AT_PEAK), ONE_PEAK, .key = "host_at_peak_bytes", HEADING("at host", "peak"), .spare = 1},
    {ON_ACCELERATOR(AT_PEAK), ONE_PEAK, .key = "accelerator_at_peak_bytes", HEADING("at accel.", "peak"), .spare = 1},
    {OF(PEAK_MOST), OF_A_RUN, .unit = UNIT_PEAK, .key = "peak_bytes", HEADING("own", "peak"), .spare = 3},
    {DERIVED(peak_is_exact), OF_A_RUN, .unit = UNIT_FLAG, .key = "peak_is_exact"},
    {OF(LIVE), OF_A_RUN, .key = "live_bytes", HEADING("live", "at exit"), .spare = 2, .sort_name = "live",
     .csv_place = 10},
    {OF(ALLOCS), OF_A_RUN, .unit = UNIT_COUNT, .key = "allocs", HEADING("", "allocs"), .spare = 4,
     .sort_name = "allocs", .csv_place = 8},

    {OF_A_TRACE(TRACED_REQUESTED), .key = "requested_bytes", HEADING("", "requested"), .spare = 1},
    {OF_A_TRACE(TRACED_PEAK), .key = "peak_bytes", HEADING("sum of", "peaks"), .spare = 2},
    {OF_A_TRACE(TRACED_RESIDUAL), .key = "residual_bytes", HEADING("", "residual"), .spare = 3},
    {OF_A_TRACE(TRACED_OUTPUT), .key = "output_bytes", HEADING("", "output"), .spare = 4},

    {ON_HOST(NANOS), .unit = UNIT_NANOS, .needs = HAS_ONLY_TRACES, HEADING("host", "time"), .spare = 5,
     .sort_name = "time"},
    {ON_ACCELERATOR(NANOS), .unit = UNIT_NANOS, .needs = HAS_ONLY_TRACES, HEADING("accel.", "time"), .spare = 6,
     .sort_name = "device-time"},
    {ON_HOST(MICROS), .key = "cpu_micros", .csv_place = 6},
    {ON_ACCELERATOR(MICROS), .key = "accelerator_micros", .csv_place = 7},

    /* In JSON an op's calls stand beside its name, since they have no inclusive form. */
    {OF(CALLS), .key = "calls", .json_needs = ~0U, .sort_name = "calls", .csv_place = 1},
    {DERIVED(peak_or_traced), .sort_name = "peak"},
    {DERIVED(bytes_or_traced), .sort_name = "bytes"},
    {OF(HELD), .sort_name = "held"},
    {0},
};

const struct column space_columns[] = {
    {OF(ALLOCS), .unit = UNIT_COUNT, .key = "allocs", HEADING("", "allocs"), .spare = 1},
    {DERIVED(tally_bytes_in), .key = "bytes", HEADING("bytes", "(sum)")},
    {OF(PEAK_MOST), .unit = UNIT_PEAK, .key = "peak_bytes", HEADING("", "peak")},
    {OF(AT_PEAK), .key = "at_peak_bytes"},
    {OF(LIVE_ALLOCS), .unit = UNIT_COUNT, .key = "live_allocs", HEADING("live", "allocs"), .spare = 2},
    {OF(LIVE), .key = "live_bytes", HEADING("live", "bytes")},
    {OF(RESIDENT), .needs = HAS_MAPPINGS, .key = "resident_bytes"},
    {ON_HOST(TEMP), .needs = HAS_TAGS, .key = "host_temp_bytes"},
    {ON_HOST(PERSISTENT), .needs = HAS_TAGS, .key = "host_persistent_bytes"},
    {ON_ACCELERATOR(TEMP), .needs = HAS_TAGS, .key = "accelerator_temp_bytes"},
    {ON_ACCELERATOR(PERSISTENT), .needs = HAS_TAGS, .key = "accelerator_persistent_bytes"},
    {ON_HOST(OUTPUT), .needs = HAS_TAGS | HAS_OUTPUT, .key = "host_output_bytes"},
    {ON_ACCELERATOR(OUTPUT), .needs = HAS_TAGS | HAS_OUTPUT, .key = "accelerator_output_bytes"},
    {0},
};

const struct column change_columns[] = {
    {OF(ALLOCS), .unit = UNIT_COUNT, .key = "allocs"},
    {DERIVED(tally_bytes_in), .key = "bytes"},
    {ON_HOST(TEMP), .key = "host_temp_bytes", HEADING("host", "temp")},
    {ON_HOST(PERSISTENT), .key = "host_persistent_bytes", HEADING("host", "persist.")},
    {ON_ACCELERATOR(TEMP), .key = "accelerator_temp_bytes", HEADING("accel.", "temp")},
    {ON_ACCELERATOR(PERSISTENT), .key = "accelerator_persistent_bytes", HEADING("accel.", "persist.")},
    {OF(AT_PEAK), .key = "at_peak_bytes", HEADING("at", "peak")},
    {OF(LIVE), .key = "live_bytes", HEADING("", "live")},
    {OF(LIVE_ALLOCS), .unit = UNIT_COUNT_CHANGE, .needs = HAS_OUTPUT, .key = "live_allocs", HEADING("live", "allocs")},
    {0},
};

#define HELD_NOW .needs = HAS_HELD
#define CHANGED .needs = HAS_CHANGE, .unit = UNIT_CHANGE

const struct column moment_columns[] = {
    {ON_HOST(HELD), HELD_NOW, .key = "host_held_bytes", HEADING("", "host"), .spare = 2},
    {ON_ACCELERATOR(HELD), HELD_NOW, .key = "accelerator_held_bytes", HEADING("", "accel."), .spare = 2},
    {OF(HELD), HELD_NOW, .key = "held_bytes", HEADING("", "held")},
    {OF(HELD_ALLOCS), HELD_NOW, .unit = UNIT_COUNT, .key = "held_allocs", HEADING("", "allocs"), .spare = 1},
    {ON_HOST(HELD), CHANGED, .key = "host_change_bytes", HEADING("", "host"), .spare = 2},
    {ON_ACCELERATOR(HELD), CHANGED, .key = "accelerator_change_bytes", HEADING("", "accel."), .spare = 2},
    {OF(HELD), CHANGED, .key = "change_bytes", HEADING("", "change")},
    {OF(HELD_ALLOCS), .needs = HAS_CHANGE, .unit = UNIT_COUNT_CHANGE, .key = "change_allocs", HEADING("", "allocs"),
     .spare = 1},
    {0},
};
// clang-format on

int64_t column_value(const struct column *column, const struct tally *tally)
{
    return column->derive ? column->derive(tally, column->placement)
                          : tally_in(tally, column->figure, column->placement);
}

bool column_is_in_text(const struct column *column, unsigned has)
{
    return column->bottom && !((column->needs | column->text_needs) & ~has) && !(column->text_unless & has);
}

bool column_is_in_json(const struct column *column, unsigned has)
{
    return column->key && !((column->needs | column->json_needs) & ~has);
}

const struct column *column_for_sorting(const char *name)
{
    EACH_COLUMN(column, op_columns)
        if (g_strcmp0(column->sort_name, name) == 0)
            return column;
    return NULL;
}

/* The columns of each table. Text, JSON, CSV and sorting all follow from these lists, so a new column is one
 * descriptor in columns.c. */
#ifndef MEMPROF_ANALYSIS_COLUMNS_H
#define MEMPROF_ANALYSIS_COLUMNS_H

#include "analysis/tally.h"

enum unit {
    UNIT_BYTES,
    UNIT_PEAK /* bytes that may be only a bound */,
    UNIT_COUNT,
    UNIT_NANOS,
    UNIT_FLAG,
    UNIT_CHANGE,
    UNIT_COUNT_CHANGE
};

/* What a table or a row has. A column is left out unless all that it needs is there. */
enum {
    HAS_RUN = 1 << 0, /* the records of a process */
    HAS_ONLY_TRACES = 1 << 1,
    HAS_TAGS = 1 << 2,   /* temp and persistent mean something for the row */
    IS_PART = 1 << 3,    /* the row is not the total */
    HAS_OUTPUT = 1 << 4, /* its format tells output from scratch */
    HAS_FRAMEWORK_OPS = 1 << 5,
    HAS_FRAMEWORK_OPS_ON_HOST_ALONE = 1 << 6, /* the room goes to names, and not to empty columns */
    HAS_HELD = 1 << 7,                        /* it is of one moment */
    HAS_CHANGE = 1 << 8,                      /* or of the change between two */
    HAS_TWO_PEAKS = 1 << 10,                  /* both placements have one, at different moments */
    HAS_MAPPINGS = 1 << 9,                    /* the row has resident bytes */
};

struct column {
    /* Its value: a figure, or with `derive` one that follows from others. */
    enum figure figure;
    unsigned placement; /* or BOTH_PLACEMENTS */
    int64_t (*derive)(const struct tally *tally, unsigned placement);
    enum unit unit;

    /* Where it appears. NULL and 0 leave it out. */
    const char *key;          /* in JSON */
    const char *top, *bottom; /* the two lines of its heading in text */
    const char *sort_name;
    unsigned csv_place; /* from 1; new ones go last */

    unsigned needs, json_needs;
    unsigned text_needs, text_unless;
    int spare; /* in a narrow terminal the highest go first; 0 never goes */
};

/* Each list ends in a column that appears nowhere. */
extern const struct column op_columns[]; /* ops and threads */
extern const struct column
    space_columns[]; /* spaces, sites, pieces and the driver's calls; threads in JSON */
extern const struct column change_columns[]; /* a diff */
extern const struct column
    moment_columns[]; /* with HAS_HELD or HAS_CHANGE: beside the others in JSON, and alone in text */

static inline const struct column *text_columns(const struct column *usual, unsigned has)
{
    return has & (HAS_HELD | HAS_CHANGE) ? moment_columns : usual;
}

#define EACH_COLUMN(name, list)              \
    for (const struct column *name = (list); \
         name->key || name->bottom || name->sort_name || name->csv_place; name++)

int64_t column_value(const struct column *column, const struct tally *tally);

/* `has` is what the table and the row have. */
bool column_is_in_text(const struct column *column, unsigned has);
bool column_is_in_json(const struct column *column, unsigned has);

/* The one of op_columns with that sort name, or NULL. */
const struct column *column_for_sorting(const char *name);

#endif

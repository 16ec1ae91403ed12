/* Which row of a summary's op table an op or a site belongs to, under each grouping. */
#ifndef MEMPROF_ANALYSIS_GROUPING_H
#define MEMPROF_ANALYSIS_GROUPING_H

#include "analysis/summary.h"

struct placed_op {
    struct op_row *row;
    bool is_own; /* the row stands for this op, so it has the op's calls and peaks */
};

/* `parent` is where the op's parent was placed, or the root. */
struct placed_op place_op(struct summary *summary, const struct profile *profile, const struct op *op,
                          struct op_row *parent);

/* `of_op` is where the site's op was placed; NULL if it has none. `name` is its op's name under this
 * grouping. */
struct op_row *place_site(struct summary *summary, const struct profile *profile, const struct site *site,
                          struct op_row *of_op, const char *name);

#endif

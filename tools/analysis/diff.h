/* What changed between two summaries. Rows are matched by name, never by address. */
#ifndef MEMPROF_ANALYSIS_DIFF_H
#define MEMPROF_ANALYSIS_DIFF_H

#include "analysis/summary.h"

struct change {
    const char *op;
    const struct stack *stack; /* NULL for an op */
    const char *api;
    bool is_mapping;
    bool is_arena; /* an interpreter's */
    struct tally old, new;
};

struct diff {
    const struct summary *old, *new;
    GPtrArray *ops, *sites; /* those that changed, the largest change first */
    const char *warning;    /* NULL unless the two are hard to compare */
    size_t sites_left_out;
};

/* Call on a summary before anything is added to it. */
void diff_defer_sites(struct summary *summary);

/* Call once, for two such summaries: gives them the rows that a diff needs. Of very many, that is only
 * those of the `most` largest changes. Returns how many changes it left out. */
size_t diff_add_sites(struct summary *old, struct summary *new, size_t most);

/* The summaries must outlive the result. */
struct diff diff_of(const struct summary *old, const struct summary *new);
void diff_clear(struct diff *diff);

/* The HAS_ bits for its change_columns. */
static inline unsigned diff_has(const struct diff *diff)
{
    return (summary_has(diff->old) | summary_has(diff->new)) & HAS_OUTPUT;
}

#endif

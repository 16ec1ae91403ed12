/* Files for other tools. */
#ifndef MEMPROF_RENDER_EXPORTS_H
#define MEMPROF_RENDER_EXPORTS_H

#include "analysis/check.h"
#include "analysis/diff.h"
#include "model/pprof.h"

#include <stdio.h>

enum weight { WEIGHT_BYTES, WEIGHT_AT_PEAK, WEIGHT_LIVE, WEIGHT_LEAKED, WEIGHT_ALLOCS };

/* A row for each op, with its self figures. */
void export_csv(FILE *out, const struct summary *summary);

/* One line for each stack, under its placement. */
void export_folded(FILE *out, const struct summary *summary, enum weight weight);

/* Adds a sample for each site in the totals. */
void export_pprof_samples(struct pprof *pprof, const struct profile *profile, bool software_is_host);

/* A Chrome trace is built up one profile at a time. `add` has the type of an inputs visitor, and `finish`
 * frees the builder. */
struct chrome_trace *chrome_new(FILE *out);
void chrome_add(struct profile *profile, void *trace);
void chrome_finish(struct chrome_trace *trace);

/* The most stacks of one process that a page shows apart. */
enum { PAGE_SITES = 12000 };

/* A report is one page that needs nothing else, and is built in the same way. `add` also adds the profile to
 * `check`, which must be finished before the report is. */
struct report *report_new(struct check *check, bool with_source);
void report_add(struct profile *profile, void *report);
void report_finish(struct report *report, FILE *out);

void export_diff_html(FILE *out, const struct diff *diff, bool with_source);

#endif

/* Files for other tools. */
#ifndef MEMPROF_RENDER_EXPORTS_H
#define MEMPROF_RENDER_EXPORTS_H

#include "analysis/check.h"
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

/* One page that needs nothing else. `check` holds the summary, with sites, and its findings. */
void export_html(FILE *out, const struct check *check);

#endif

/* A summary's processes, and which of them stands for the run in each respect. */
#ifndef MEMPROF_ANALYSIS_SUMMARY_PROCESSES_H
#define MEMPROF_ANALYSIS_SUMMARY_PROCESSES_H

#include "analysis/summary.h"

/* Adds the row of a run's profile, which the summary owns. Its sums over sites are left to the caller. */
struct process_row *summary_add_process(struct summary *summary, struct profile *profile);

#endif

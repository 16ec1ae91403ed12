/* The views, as text. A `top` is the most rows to show. */
#ifndef MEMPROF_RENDER_TEXT_H
#define MEMPROF_RENDER_TEXT_H

#include "analysis/check.h"
#include "analysis/diff.h"
#include "render/terminal.h"

/* The process, the verdict, the peaks and what was live at exit. */
void print_overview(const struct terminal *terminal, const struct summary *summary);

/* The rows of the op table on the first screen, if the user does not say: `usual`, or more for a model's
 * tree. */
static inline size_t first_screen_rows(const struct summary *summary, size_t usual)
{
    return summary->has_framework_ops ? 25 : usual;
}

/* The whole first screen: the overview, a timeline, the ops, and what is beside the totals. */
void print_summary(const struct terminal *terminal, const struct summary *summary, size_t top);

void print_notes(const struct terminal *terminal, const GPtrArray *notes);

/* The account, cut one way each, in the order that the summary is sorted in. Sites need
 * `with_sites`, and steps are those of the main process. */
void print_ops(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_time(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_sites(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_spaces(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_threads(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_steps(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_processes(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_device_use(const struct terminal *terminal, const struct summary *summary, size_t top);

void print_kernels(const struct terminal *terminal, const struct summary *summary, size_t top);

/* Which moments --at and --since really show, and the pools then. */
void print_moments(const struct terminal *terminal, const struct summary *summary);

/* A line for each pool's allocated bytes, and one for its used bytes. */
void print_pools_over_time(const struct terminal *terminal, const struct profile *profile, size_t width);

/* The parts of RSS, in a line or two, and in full. Each prints nothing if there are no figures. */
void print_resident_line(const struct terminal *terminal, const struct summary *summary);
void print_resident(const struct terminal *terminal, const struct summary *summary, size_t top);

/* The spread across ranks; nothing if there is only one. */
void print_ranks(const struct terminal *terminal, const struct summary *summary);

/* Who held the bytes at each failed allocation and each peak. */
void print_peaks(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_spikes(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_waste(const struct terminal *terminal, const struct summary *summary, size_t top);

/* A machine's devices, with their heaps and their index in each API. */
/* The driver's own figure beside ours, and what it has reserved for each pool. Prints nothing if it gave
 * none. */
void print_drivers_figure(const struct terminal *terminal, const struct device_row *device);
void print_reserves(const struct terminal *terminal, const struct summary *summary);
void print_device_list(const struct terminal *terminal, const struct device_list *devices);

void print_diff(const struct terminal *terminal, const struct diff *diff, size_t top);

/* The worst of the findings of growth, in a line each; nothing if there are none. Reorders them. */
void print_growth(const struct terminal *terminal, GPtrArray *findings);

/* These take a finished check, or one of its findings. */
void print_check(const struct terminal *terminal, const struct check *check);
void print_finding(const struct terminal *terminal, const struct finding *finding, bool with_process);
void print_junit(FILE *out, const struct check *check);

/* A suppression file that accepts today's findings. */
void print_suppressions(FILE *out, const struct check *check);

#endif

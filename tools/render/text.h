/* The views, as text. A `top` is the most rows to show. */
#ifndef MEMPROF_RENDER_TEXT_H
#define MEMPROF_RENDER_TEXT_H

#include "analysis/check.h"
#include "analysis/diff.h"
#include "render/terminal.h"

/* text_overview.c */

/* The process, the verdict, the peaks and what was live at exit. */
void print_overview(const struct terminal *terminal, const struct summary *summary);
void print_timeline(const struct terminal *terminal, const struct summary *summary);
/* What is beside the totals: aliases, bound resources, pools and the driver's memory. */
void print_beside_totals(const struct terminal *terminal, const struct summary *summary);
void print_notes(const struct terminal *terminal, const GPtrArray *notes);
/* The whole first screen. */
void print_summary(const struct terminal *terminal, const struct summary *summary, size_t top);

/* text_tables.c */

void print_ops(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_time(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_sites(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_spaces(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_threads(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_steps(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_processes(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_ranks(const struct terminal *terminal, const struct summary *summary);
void print_omitted(const struct terminal *terminal, size_t shown, size_t count, const char *noun);

/* text_devices.c */

void print_device_use(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_device_list(const struct terminal *terminal, const struct device_list *devices);
void print_peaks(const struct terminal *terminal, const struct summary *summary, size_t top);
void print_waste(const struct terminal *terminal, const struct summary *summary, size_t top);

/* text_check.c */

void print_check(const struct terminal *terminal, const struct check *check);
void print_finding(const struct terminal *terminal, const struct finding *finding, bool with_process);
void print_suppressions(FILE *out, const struct check *check);
void print_junit(FILE *out, const struct check *check);
void print_diff(const struct terminal *terminal, const struct diff *diff, size_t top);

#endif

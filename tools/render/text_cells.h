/* What the tables of the text views have in common. */
#ifndef MEMPROF_RENDER_TEXT_CELLS_H
#define MEMPROF_RENDER_TEXT_CELLS_H

#include "analysis/columns.h"
#include "render/terminal.h"

/* A dash for 0, which is easier to read past. */
const char *size_or_dash(int64_t bytes);

/* "+1.50 MiB", "-3"; a dash for 0. */
const char *signed_size_text(int64_t bytes);
const char *signed_count_text(int64_t count);

/* A dash if `whole` is 0. */
const char *percent_text(int64_t part, int64_t whole);

/* With "≤" in front if only a bound is known. */
const char *own_peak_text(const struct tally *tally);

/* A dash for 0. */
const char *time_or_dash(int64_t nanos);

/* The headings, or one row's cells, of the columns that a table with these HAS_ bits has. */
void add_headings(struct table *table, const struct column *columns, unsigned has);
void add_figures(struct table *table, const struct column *columns, unsigned has, const struct tally *tally);

/* Says how many of `count` rows were left out, if any were. */
void print_omitted(const struct terminal *terminal, size_t shown, size_t count, const char *noun);

#endif

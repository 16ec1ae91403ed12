/* Text for people: tables and paragraphs that fit the terminal. Whatever came from a profile
 * is made printable on the way out. */
#ifndef MEMPROF_RENDER_TERMINAL_H
#define MEMPROF_RENDER_TERMINAL_H

#include "model/stacks.h"

#include <stdio.h>

struct terminal {
    FILE *out;
    int width; /* 0 if lines may be of any length */
    bool colour;
};

enum style { PLAIN, BOLD, DIM, RED, GREEN, YELLOW };

struct terminal terminal_on(FILE *out);

/* With control characters written as escapes. */
const char *printable(const char *text);

/* One paragraph, wrapped at spaces. Its later lines are indented by `indent`. */
void say(const struct terminal *terminal, enum style style, int indent, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* A blank line, then a title with an explanation after it. */
void heading(const struct terminal *terminal, const char *title, const char *explanation);

/* At most `most` frames from the one that allocated, without the start-up code below main. */
void print_stack(const struct terminal *terminal, const struct stack *stack, int most);

/* A line of block characters, scaled to `top`. */
const char *sparkline(const uint64_t *values, size_t count, size_t width, uint64_t top);

enum { COLUMN_LIMIT = 16 };

/* The first column is text and is shortened to fit; the others are aligned right. */
struct table {
    struct {
        const char *top, *bottom;
        int spare; /* the highest go first when the table is too wide; 0 never goes */
    } columns[COLUMN_LIMIT];
    int column_count;
    GPtrArray *cells;
};

void table_column(struct table *table, const char *top, const char *bottom, int spare);

/* Fills the next cell. The text must last until the table is printed. */
void table_cell(struct table *table, const char *text);
void table_cells(struct table *table, ...) G_GNUC_NULL_TERMINATED;

/* Prints the table and frees its cells. */
void table_print(struct table *table, const struct terminal *terminal);

#endif

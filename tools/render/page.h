/* The data of an HTML page, in the shapes of tools/report/types.d.ts. */
#ifndef MEMPROF_RENDER_PAGE_H
#define MEMPROF_RENDER_PAGE_H

#include "render/json.h"

/* The frames that the page's stacks refer to. */
struct page {
    GHashTable *indices; /* by frame, 1 more than its place */
    GPtrArray *frames;
    bool with_source;
};

struct page page_new(bool with_source);

json_int_t page_frame(struct page *page, const struct frame *frame);

/* A list of frames, the innermost first. */
json_t *page_stack(struct page *page, const struct stack *stack);

/* Adds the frames and their source to `data`, and writes the page. Frees both. */
void page_finish(struct page *page, json_t *data, FILE *out);

/* page_sources.c: the lines around these frames, by file and number, for as many as fit. */
json_t *page_sources(const GPtrArray *frames);

/* Stacks as one tree, in which a parent precedes its children. */
struct page_tree {
    struct page *page;
    GHashTable *nodes;
    json_t *parents, *frames;
};

struct page_tree page_tree_new(struct page *page);

/* -1 for the empty stack. */
json_int_t page_tree_node(struct page_tree *tree, const struct stack *stack);
void page_tree_finish(struct page_tree *tree, json_t *detail);

/* page_process.c. An op, with its own figures less those of `old`, which may be NULL. */
json_t *page_op(const struct op_row *op, const struct tally *old, const struct tally *self);

/* The same for a site of one placement. */
json_t *page_site(const char *op, json_int_t node, unsigned placement, const struct tally *old,
                  const struct tally *self, int64_t leaked);

/* What the list of processes shows of one. */
json_t *page_process(const struct profile *profile);

/* All the rest of it, with at most so many stacks apart. With 0, only its largest ops. */
json_t *page_detail(struct page *page, struct profile *profile, size_t most_sites);

/* page_moments.c. `rows` gives the row of each site by its index, or -1. */
json_t *page_moments(const struct profile *profile, const int *rows, size_t row_count);

/* page_findings.c: a finished check's, with its summary's failed allocations and waste. */
void page_add_findings(struct page *page, json_t *data, const struct check *check);

#endif

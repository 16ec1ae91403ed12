/* Writing pprof's format. */
#ifndef MEMPROF_MODEL_PPROF_H
#define MEMPROF_MODEL_PPROF_H

#include "model/stacks.h"

#include <stdio.h>

struct pprof_sample {
    const struct stack *stack;
    const char *op;
    unsigned placement;
    int64_t allocs, bytes, live_allocs, live_bytes;
};

struct pprof *pprof_new(void);
void pprof_add_sample(struct pprof *pprof, struct pprof_sample sample);

/* Writes the file, and frees the builder. */
void pprof_finish(struct pprof *pprof, FILE *out);

#endif

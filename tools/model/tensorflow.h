/* A RunMetadata that TensorFlow wrote, summed by the rules of its own profiler, tfprof. */
#ifndef MEMPROF_MODEL_TENSORFLOW_H
#define MEMPROF_MODEL_TENSORFLOW_H

#include "model/wire.h"

enum tag { TEMP, PERSISTENT, TAGS };
enum tf_sum { TF_REQUESTED, TF_PEAK, TF_RESIDUAL, TF_OUTPUT, TF_SUMS };

struct tf_op {
    const char *name, *type;
    const char *home; /* the device whose records count */
    int64_t records;
    int64_t bytes[PLACEMENTS][TAGS];
    int64_t sums[TF_SUMS];
    int64_t micros[PLACEMENTS];
    int64_t old_layout[PLACEMENTS][TAGS]; /* the bytes as the old layout would read */
};

/* Its ops, in file order, or NULL with `error` set. */
GPtrArray *tensorflow_read(struct byte_span bytes, GError **error);

#endif

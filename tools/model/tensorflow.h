/* A RunMetadata that TensorFlow wrote, summed by the rules of its own profiler, tfprof. */
#ifndef MEMPROF_MODEL_TENSORFLOW_H
#define MEMPROF_MODEL_TENSORFLOW_H

#include "base/symbols.h"
#include "model/profile.h"

/* Fills an empty profile with its ops, in file order. False, with `error` set, if it is not such a file. */
bool tensorflow_read(struct profile *profile, struct byte_span bytes, GError **error);

#endif

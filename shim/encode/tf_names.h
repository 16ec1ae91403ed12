/* Op names that survive TensorFlow's reading rules. */
#ifndef MEMPROF_ENCODE_TF_NAMES_H
#define MEMPROF_ENCODE_TF_NAMES_H

#include <stddef.h>

/* A device with no records in every file of ours, so that one which has lost its end is not
 * taken for TensorFlow's. */
#define TF_MARKER_DEVICE "/memprof"

/* Writes `name` with %XX for each byte that TensorFlow would cut it at, drop it for,
 * confuse with a /gpuN share, or reject as UTF-8. `out` needs 3 * strlen(name) + 1 bytes.
 * Returns the length. */
size_t tf_escape_name(const char *name, char *out);

#endif

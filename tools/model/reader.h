/* From the bytes of a file to a profile, and back. */
#ifndef MEMPROF_MODEL_READER_H
#define MEMPROF_MODEL_READER_H

#include "model/profile.h"

/* The largest file that is read. A profile with a million sites is about a tenth of it. */
#define PROFILE_SIZE_LIMIT (G_GINT64_CONSTANT(1) << 30)

/* NULL, with `error` set, if the bytes are neither a sound profile nor a sound ledger.
 * `running` says that a ledger's process is alive. `lines` looks for source lines. Any thread may call it. */
struct profile *profile_parse(const char *path, GBytes *bytes, bool running, bool lines, GError **error);

/* These take a profile that was parsed. */

/* Whether source lines were found that its file does not have. */
bool profile_has_new_lines(const struct profile *profile);

/* As a RunMetadata, with its source lines. */
GBytes *profile_serialize(const struct profile *profile);

#endif

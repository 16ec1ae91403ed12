#ifndef MEMPROF_MODEL_VALIDATE_H
#define MEMPROF_MODEL_VALIDATE_H

#include "model/common.h"

/* Checks everything that the rest of the tools take for granted: that each index is in range,
 * each enum known, columns equally long, and trees shallow and free of cycles. */
bool profile_validate(const Memprof__Profile *data, GError **error);

#endif

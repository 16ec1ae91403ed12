#ifndef MEMPROF_MODEL_LINES_H
#define MEMPROF_MODEL_LINES_H

#include "model/common.h"

/* Gives a valid profile its Lines, from the debug information of each module whose file is
 * at hand and has the recorded build id. */
void lines_add(Memprof__Profile *data);

#endif

/* All that a device back end sees of the account.
 *
 * Any thread may call these functions, with or without a lock of its back end's own. They leave errno
 * alone, and do nothing when recording is off. */
#ifndef MEMPROF_OBJECTS_BACKEND_H
#define MEMPROF_OBJECTS_BACKEND_H

#include "account/enter.h"
#include "objects/devices.h"
#include "objects/holds.h"
#include "objects/objects.h"
#include "objects/pools.h"
#include "objects/uses.h"
#include "objects/work.h"
#include "objects/work_list.h"

#endif

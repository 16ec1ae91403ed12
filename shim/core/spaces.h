/* The ledger rows of what back ends describe. The caller holds the store lock. Each returns
 * 0 if there is no room. */
#ifndef MEMPROF_CORE_SPACES_H
#define MEMPROF_CORE_SPACES_H

#include "core/backend.h"

/* Adds the host's own spaces to a new ledger. */
bool spaces_start(void);

uint32_t device_index(struct device *device);
uint32_t space_index(struct space *space);
uint32_t queue_index(struct queue *queue);

#endif

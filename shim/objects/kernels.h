/* The ops of kernels and of labelled device work. The caller holds the lock of objects. */
#ifndef MEMPROF_OBJECTS_KERNELS_H
#define MEMPROF_OBJECTS_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

void kernel_ops_start(void);

/* Made if need be; `parent` if there is no room. Names are the ledger's, and the second is 0 unless format 1
 * had another. */
uint32_t kernel_op_find(uint32_t parent, uint32_t name, uint32_t plain_name);

/* The same for a kernel outside any label. */
uint32_t kernel_op_named(const char *name);

/* The op for memory that `op` takes over from `owner`, whose name it has in format 1. */
uint32_t kernel_op_in_place_of(uint32_t op, uint32_t owner);

/* Whether a kernel's name says that it only fills or copies. */
bool kernel_only_moves(const char *name);

#endif

/* The processes that this one starts. Each is listed in this one's ledger, so that the tools can tell when
 * one has left no profile. One that a driver starts is no part of the run. */
#ifndef MEMPROF_PROCESS_CHILDREN_H
#define MEMPROF_PROCESS_CHILDREN_H

#include <stdbool.h>
#include <stdint.h>

/* `pid` is 0 if unknown, and `program` NULL for a fork. A vforked child may list itself. Returns the row, or
 * 0. */
uint32_t child_started(int pid, const char *program, bool watched);

/* For one that did not become its program after all. */
void child_withdraw(uint32_t row);

/* Call on both sides of a fork, with its result, which it returns. */
int child_forked(int pid);

#endif

/* The one way from a ledger to a profile. The shim uses it when a process ends, and the
 * tools on the ledger of a process that is running or was killed. */
#ifndef MEMPROF_ENCODE_ENCODE_H
#define MEMPROF_ENCODE_ENCODE_H

#include "ledger/ledger.h"

/* `bytes` lives only during the call. */
typedef int profile_sink(const uint8_t *bytes, size_t size, void *context);

/* Encodes the ledger as a RunMetadata and returns what `sink` returns, or -ENOMEM.
 * The ledger may be changing, or damaged: indices are copied for the reader to check.
 * Takes no lock and never calls malloc. */
int ledger_encode(const struct ledger *ledger, profile_sink *sink, void *context);

#endif

/* The names of a run's files. The shim and the tools must agree on them. */
#ifndef MEMPROF_BASE_OUTPUT_NAME_H
#define MEMPROF_BASE_OUTPUT_NAME_H

#include "base/compiler.h"

enum { PATH_SIZE = 4096, RUN_IDENTITY_SIZE = PATH_SIZE + 64 };

#define LEDGER_SUFFIX ".live"

/* The MPI or Slurm rank that the environment gives this process, or -1. */
int output_rank(char *const *environment);

/* Expands a valid MEMPROF_OUT into an absolute path of PATH_SIZE bytes at most. A pattern
 * with no % gets ".rankN" on a rank, so that ranks never share a file. False if it is too long. */
bool output_expand(char *path, const char *pattern, char *const *environment, int pid, const char *program);

/* `base` with `ending` in place of its ".pb": ".d" gives the folder of the run's other
 * processes. `path` has PATH_SIZE bytes, and may be `base`. False if it is too long. */
bool output_variant(char *path, const char *base, const char *ending);

/* The variant for a run whose usual name another has. */
bool output_with_pid(char *path, const char *base, int pid);

/* What RUN_VARIABLE holds. */
struct run_identity {
    uint64_t id;
    uint32_t started_pid; /* 0 until the started process has claimed the run */
    uint64_t out_hash;    /* of MEMPROF_OUT; a process that has another starts a run of its own */
    char path[PATH_SIZE]; /* the started process's profile */
};

bool run_identity_parse(struct run_identity *run, const char *text);

/* Appends to `text`, and needs RUN_IDENTITY_SIZE bytes at most. */
void run_identity_format(const struct run_identity *run, char *text, size_t size);

#endif

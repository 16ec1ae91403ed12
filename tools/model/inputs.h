/* From the files and folders that a user names to profiles, one at a time. */
#ifndef MEMPROF_MODEL_INPUTS_H
#define MEMPROF_MODEL_INPUTS_H

#include "model/census.h"
#include "model/reader.h"

struct inputs {
    const char *const *paths; /* NULL-ended */
    bool without_lines;
    bool with_descendants;                 /* a file stands for its run's folder too */
    uint64_t run_id;                       /* if not 0, a profile of another run counts as missing */
    uint32_t started_pid;                  /* of that run */
    const char *const *only, *const *skip; /* patterns for processes; may be NULL */
    /* Both may be NULL. The profile is freed after the call, unless that takes a reference. */
    void (*visit)(struct profile *profile, void *context);
    void (*progress)(size_t done, size_t total);
    /* Told of each process of a run that left no profile, unless only files were named. If NULL, that is a
     * note. */
    void (*miss)(const struct absentee *absentee, void *context);
    void *context;

    /* Results. */
    GPtrArray *notes; /* texts; the caller provides the array */
    size_t visited;
    bool has_started; /* `started_pid` left a profile, whether or not that was visited */
    bool missing;     /* the error is that there is no profile, not that one is damaged */
};

/* False, with `error` set to one line, at the first file that cannot be read. */
bool inputs_read(struct inputs *inputs, GError **error);

/* The path of the profile that a ledger becomes; any other path as it is. Free it. */
char *without_ledger_suffix(const char *path);

/* Starts to read a file on another thread, for a later inputs_read that names it. Call at most once. */
void inputs_read_ahead(const char *path);

#endif

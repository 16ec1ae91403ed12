/* Running a program under the shim, for `run` and `check`. */
#ifndef MEMPROF_CMD_LAUNCH_H
#define MEMPROF_CMD_LAUNCH_H

#include "cmd/command.h"

struct launch_request {
    char **program;
    bool follow;           /* unless the user says otherwise */
    bool output_to_stderr; /* the program's, because ours is for a machine */
    int64_t wait_seconds;  /* for the processes that outlive it */
};

struct launched {
    int status;     /* as a shell shows it */
    char *paths[2]; /* the started process's profile, NULL-ended */
    uint64_t run_id;
    uint32_t pid;
    bool quiet;
};

/* Runs the program to its end. Exits if a setting is bad or it cannot be started. */
struct launched launch(struct launch_request request);

/* Inputs for all of the run's processes, and no other run's. */
struct inputs launched_inputs(struct launched *launched, struct summary *summary);

/* Writes a finished profile back with its source lines, so that it can be read without the binaries. The
 * ledger of a program that exited unseen becomes its profile. */
void store_profile(struct profile *profile);

#endif

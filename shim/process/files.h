/* Which run this process belongs to, and the files that it writes. */
#ifndef MEMPROF_PROCESS_FILES_H
#define MEMPROF_PROCESS_FILES_H

#include "base/output_name.h"

extern struct run_identity run;

/* Joins the run that the environment names, or starts one. False if this process is to
 * record nothing. */
bool files_join_run(char *const *environment, const char *program);

/* Creates and opens this process's ledger. If there can be no file, says so and goes on in
 * memory. False if there is no memory either. */
bool files_open_ledger(bool forked);

/* Whether this is the process that the user started. */
bool files_is_started_process(void);

/* Writes the profile atomically. A descendant's, and one from before an exec, goes into the
 * run's folder. Returns its path, or NULL after saying what went wrong. */
const char *files_write_profile(bool before_exec);

/* Call once the profile is written. The ledger stays mapped. */
void files_remove_ledger(void);

#endif

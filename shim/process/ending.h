/* The ends of a process that we get to see. Each leaves a complete profile. */
#ifndef MEMPROF_PROCESS_ENDING_H
#define MEMPROF_PROCESS_ENDING_H

/* Call from the constructor. That is before libc registers the handler that runs every
 * module's destructors, so ours runs after them all. */
void ending_register(void);

/* Writes the profile of an image that is about to become `program`. If the exec then fails,
 * call ending_exec_failed, and recording goes on. */
void ending_before_exec(const char *program);
void ending_exec_failed(void);

/* Call before a system call that ends the process at once. */
void ending_without_handlers(int status);

/* Where exit_entry.S goes on. */
void ending_forward_exit(int status);

#endif

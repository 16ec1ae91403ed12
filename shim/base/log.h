/* The shim's messages, which never reach a file of the program's. */
#ifndef MEMPROF_BASE_LOG_H
#define MEMPROF_BASE_LOG_H

/* Remembers which file standard error is. Call before the program runs. */
void log_start(void);

/* Call when the program, on its way out, is about to close standard error. */
void log_outlive_stderr(void);

/* Writes "memprof: ...\n" to standard error, unless that has since become another file.
 * Never raises a signal, allocates or changes errno. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The English text for a failure that a sys_ function returned. */
const char *log_reason(int negative_errno);

#endif

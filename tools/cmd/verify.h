/* `memprof devices --verify`: a workload with a known answer, run under the shim on each device in each API.
 */
#ifndef MEMPROF_CMD_VERIFY_H
#define MEMPROF_CMD_VERIFY_H

#include "analysis/devices.h"
#include "cmd/command.h"

/* Prints the results, and returns the exit status. */
enum status verify_devices(const struct device_list *devices, bool as_json);

/* The program that it runs. `which` is API:INDEX. Prints the rise in the driver's own figure, if it gives
 * one. */
enum status run_workload(const char *which);

#endif

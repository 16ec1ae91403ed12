/* The shim's MEMPROF_ settings, as flags of the commands that run a program. */
#ifndef MEMPROF_CMD_SETTINGS_H
#define MEMPROF_CMD_SETTINGS_H

#include "model/common.h"

/* A flag for each setting. */
const GOptionEntry *setting_flags(void);

/* Reads the flags and the environment into `options`, and sets the environment for the program.
 * `follow` is that setting's default. False, with `error` set, at the first bad value. */
bool settings_apply(bool follow, GError **error);

/* The name of one of those flags that was given, or NULL. */
const char *settings_given_flag(void);

#endif

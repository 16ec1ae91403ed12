/* The MEMPROF_ settings. The tools use the same table for their flags. */
#ifndef MEMPROF_BASE_OPTIONS_H
#define MEMPROF_BASE_OPTIONS_H

#include "base/compiler.h"

enum host_mode { HOST_EXACT, HOST_SAMPLE, HOST_OFF };
enum step_mode { STEPS_AUTOMATIC, STEPS_BY_OP, STEPS_BY_TIME, STEPS_NONE };

struct options {
    char out[4096];
    enum host_mode host;
    uint64_t sample_interval; /* 0 unless sampling */
    enum step_mode step;
    char step_text[256];
    const char *step_op; /* points into step_text */
    uint64_t step_nanos;
    bool timing;
    bool quiet;
    bool follow;
    bool python, frameworks;
};

struct option_row {
    const char *variable;
    const char *flag;
    const char *fallback;
    const char *expected; /* NULL for a switch */
    const char *help;
    /* False if the value is not understood. */
    bool (*parse)(struct options *options, const char *value);
};

enum option_id {
    OPTION_OUT,
    OPTION_STEP,
    OPTION_HOST,
    OPTION_TIMING,
    OPTION_QUIET,
    OPTION_FOLLOW,
    OPTION_PYTHON,
    OPTION_FRAMEWORKS,
    OPTION_COUNT
};

extern const struct option_row option_table[OPTION_COUNT];

/* Says which run a process belongs to. See struct run_identity. */
#define RUN_VARIABLE "MEMPROF_RUN"

/* This process's settings, once options_load has run. */
extern struct options options;

/* Reads the settings. If one is bad, its default applies and the result is false. */
bool options_load(char *const *environment, bool complain);

/* The value of `name` in a NULL-ended environment, or NULL. Programs such as bash
 * replace getenv with their own, which we must not call. */
const char *environment_get(char *const *environment, const char *name);

#endif

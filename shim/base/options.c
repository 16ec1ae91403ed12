#include "base/options.h"

#include "base/log.h"
#include "base/text.h"

#include <stdlib.h>

enum { DEFAULT_SAMPLE_INTERVAL = 512 << 10, LARGEST_SAMPLE_INTERVAL = 1 << 30 };

struct options options;

static bool parse_out(struct options *parsed, const char *value)
{
    for (const char *mark = strchr(value, '%'); mark; mark = strchr(mark + 2, '%')) {
        bool is_variable = mark[1] == 'q' && mark[2] == '{' && strchr(mark, '}');

        if (!is_variable && !(mark[1] && strchr("pehr%", mark[1])))
            return false;
    }
    return TEXT_SET(parsed->out, "%s", value);
}

static bool parse_step(struct options *parsed, const char *value)
{
    if (!TEXT_SET(parsed->step_text, "%s", value))
        return false;
    if (text_starts_with(value, "op:")) {
        parsed->step = STEPS_BY_OP;
        parsed->step_op = parsed->step_text + strlen("op:");
        return *parsed->step_op != '\0';
    }
    if (text_starts_with(value, "time:")) {
        const char *digits = value + strlen("time:");
        size_t length = strspn(digits, "0123456789");

        parsed->step = STEPS_BY_TIME;
        parsed->step_nanos = length < 10 && !digits[length] ? strtoull(digits, NULL, 10) * 1000000 : 0;
        return parsed->step_nanos > 0;
    }
    parsed->step = strcmp(value, "none") == 0 ? STEPS_NONE : STEPS_AUTOMATIC;
    return parsed->step == STEPS_NONE || strcmp(value, "auto") == 0;
}

static bool parse_host(struct options *parsed, const char *value)
{
    if (text_starts_with(value, "sample")) {
        const char *rest = value + strlen("sample");

        parsed->host = HOST_SAMPLE;
        parsed->sample_interval = DEFAULT_SAMPLE_INTERVAL;
        return !*rest || (*rest == ':' && text_to_size(rest + 1, &parsed->sample_interval) &&
                          parsed->sample_interval > 0 && parsed->sample_interval <= LARGEST_SAMPLE_INTERVAL);
    }
    parsed->sample_interval = 0;
    parsed->host = strcmp(value, "off") == 0 ? HOST_OFF : HOST_EXACT;
    return parsed->host == HOST_OFF || strcmp(value, "exact") == 0;
}

static bool parse_switch(bool *setting, const char *value)
{
    *setting = strcmp(value, "1") == 0;
    return *setting || strcmp(value, "0") == 0;
}

static bool parse_timing(struct options *parsed, const char *value)
{
    return parse_switch(&parsed->timing, value);
}

static bool parse_quiet(struct options *parsed, const char *value)
{
    return parse_switch(&parsed->quiet, value);
}

static bool parse_follow(struct options *parsed, const char *value)
{
    return parse_switch(&parsed->follow, value);
}

static bool parse_on_or_off(bool *setting, const char *value)
{
    *setting = strcmp(value, "on") == 0;
    return *setting || strcmp(value, "off") == 0;
}

static bool parse_python(struct options *parsed, const char *value)
{
    return parse_on_or_off(&parsed->python, value);
}

static bool parse_frameworks(struct options *parsed, const char *value)
{
    return parse_on_or_off(&parsed->frameworks, value);
}

const struct option_row option_table[OPTION_COUNT] = {
    [OPTION_OUT] = {"MEMPROF_OUT", "out", "run_meta.pb", "a path, with %p, %e, %h, %r or %q{VAR}",
                    "Where to write the profile", parse_out},
    [OPTION_STEP] = {"MEMPROF_STEP", "step", "auto", "auto, op:NAME, time:MS or none", "What ends a step",
                     parse_step},
    [OPTION_HOST] = {"MEMPROF_HOST", "host", "exact", "exact, sample, sample:BYTES (up to 1G) or off",
                     "How host memory is recorded", parse_host},
    [OPTION_TIMING] = {"MEMPROF_TIMING", "timing", "0", NULL, "Time the work on each device", parse_timing},
    [OPTION_QUIET] = {"MEMPROF_QUIET", "quiet", "0", NULL, "Print no summary", parse_quiet},
    [OPTION_FOLLOW] = {"MEMPROF_FOLLOW", "follow", "0", NULL,
                       "Put the preload back for a child whose environment lacks it", parse_follow},
    [OPTION_PYTHON] = {"MEMPROF_PYTHON", "python", "on", "on or off", "Python frames in stacks",
                       parse_python},
    [OPTION_FRAMEWORKS] = {"MEMPROF_FRAMEWORKS", "frameworks", "on", "on or off",
                           "Ops, steps and pools from frameworks", parse_frameworks},
};

const char *environment_get(char *const *environment, const char *name)
{
    size_t length = strlen(name);

    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}

bool options_load(char *const *environment, bool complain)
{
    bool understood = true;

    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        const char *value = environment_get(environment, row->variable);

        if (value && *value && row->parse(&options, value))
            continue;
        if (value && *value && complain)
            log_line("%s=%.200s is not %s; using %s", row->variable, value,
                     row->expected ? row->expected : "0 or 1", row->fallback);
        understood &= !value || !*value;
        row->parse(&options, row->fallback);
    }
    return understood;
}

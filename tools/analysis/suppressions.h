/* Suppression files, in LeakSanitizer's format. */
#ifndef MEMPROF_ANALYSIS_SUPPRESSIONS_H
#define MEMPROF_ANALYSIS_SUPPRESSIONS_H

#include "analysis/finding.h"

enum { SUPPRESSIONS_SIZE_LIMIT = 4 << 20 };

struct suppression {
    enum { MATCH_ANYTHING, MATCH_OBJECT, MATCH_OP } target;
    const char *text; /* the whole rule */
    const char *pattern;
    const char *object; /* a kind that must match as well, or NULL */
    const char *file;
    unsigned line;
    int64_t count, bytes; /* that it has suppressed */
    GHashTable *leaks;    /* the places whose leaks it has counted */
    GHashTable *frames;   /* whether it matches each frame that it has met */
};

/* An empty list. */
GPtrArray *suppressions_new(void);

/* Adds a file's rules. False, with the file and line in `error`, at the first bad one. */
bool suppressions_parse(GPtrArray *rules, const char *file, const char *bytes, size_t size, GError **error);

/* True if a rule matches; the finding then counts for that rule. */
bool suppressions_apply(GPtrArray *rules, const struct finding *finding);

/* A rule for a finding's kind of object in its op; NULL for a kind that cannot be. */
const char *suppression_for(const struct finding *finding);

#endif

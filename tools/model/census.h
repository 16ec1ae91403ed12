/* Which processes of a run left no profile. Each profile lists the children of its process. */
#ifndef MEMPROF_MODEL_CENSUS_H
#define MEMPROF_MODEL_CENSUS_H

#include "model/profile.h"

/* A process that was started and not seen. */
struct absentee {
    const char *parent;  /* its label */
    const char *program; /* a path or a shell's command; for a fork, the parent's program */
    uint32_t pid;        /* 0 if unknown */
    bool forked, unwatched;
};

struct census;

struct census *census_new(void);
void census_free(struct census *census);

typedef struct census Census;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Census, census_free)

/* Takes each profile that was found, whether or not it is wanted. */
void census_add(struct census *census, const struct profile *profile);

/* A GArray of them. Call once, after the last profile. */
GArray *census_absentees(struct census *census);

/* "x (pid 12), which app (pid 11) started, left no profile: ...". */
const char *absentee_text(const struct absentee *absentee);

#endif

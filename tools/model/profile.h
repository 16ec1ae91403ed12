/* One process's profile, read from a finished file or from a ledger. */
#ifndef MEMPROF_MODEL_PROFILE_H
#define MEMPROF_MODEL_PROFILE_H

#include "model/stacks.h"
#include "model/tensorflow.h"

/* The largest file that is read. A profile with a million sites is about a tenth of it. */
#define PROFILE_SIZE_LIMIT (G_GINT64_CONSTANT(1) << 30)

struct profile {
    const char *path;  /* as the file system has it, so not always UTF-8 */
    const char *label; /* such as "app (pid 12, rank 2)" */
    GBytes *file;      /* a RunMetadata */
    bool from_ledger;

    /* Exactly one of these is set. `data` has passed profile_validate. */
    GPtrArray *tf_ops;
    Memprof__Profile *data;
    bool lines_are_new; /* they are not in `file` */

    /* By the indices in `data`. */
    const char **strings;
    const struct stack **stacks;
    const char **op_paths;
};

/* NULL, with `error` set, if the bytes are neither a sound profile nor a sound ledger.
 * `running` says that a ledger's process is alive. `lines` looks for source lines. */
struct profile *profile_parse(const char *path, GBytes *bytes, bool running, bool lines, GError **error);

struct profile *profile_ref(struct profile *profile);
void profile_unref(struct profile *profile);
typedef struct profile Profile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_unref)

/* The profile as a RunMetadata, with its source lines. */
GBytes *profile_serialize(const struct profile *profile);

static inline bool profile_has_gap(const struct profile *profile, unsigned gap)
{
    return profile->data && profile->data->process->gaps & 1U << gap;
}

/* Whether the process was recorded to its end. */
bool profile_is_complete(const struct profile *profile);

bool profile_used_device_api(const struct profile *profile);

/* Whether it made a Vulkan device that our layer did not see. */
bool profile_missed_vulkan(const struct profile *profile);

/* The file name of the program, and its whole command line. */
const char *profile_program(const struct profile *profile);
const char *profile_command(const struct profile *profile);

static inline const Memprof__Space *site_space(const struct profile *profile, uint32_t site)
{
    return profile->data->spaces[profile->data->sites->space[site]];
}

/* Where a space's bytes are shown. */
static inline unsigned space_placement(const struct profile *profile, const Memprof__Space *space,
                                       bool software_is_host)
{
    bool is_software = profile->data->devices[space->device]->type == DEVICE_SOFTWARE;
    return software_is_host && is_software ? PLACEMENT_HOST : space->placement;
}

/* NULL if none was recorded. */
const struct stack *site_stack(const struct profile *profile, uint32_t site);

/* The object's name, or "". */
static inline const char *site_name(const struct profile *profile, uint32_t site)
{
    return profile->strings[profile->data->sites->name[site]];
}

/* The path of its scope or kernel, else its allocating function. For driver memory, the API call. */
const char *site_op(const struct profile *profile, uint32_t site);

#endif

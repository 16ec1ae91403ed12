/* The shim's list of what was left at exit, grouped by stack and op. */
#include "analysis/finding.h"
#include "analysis/runtimes.h"

#include "base/text.h"

// clang-format off
static const char *const system_folders[] = {"/usr/bin/*", "/usr/sbin/*", "/usr/lib/*", "/usr/lib64/*", "/usr/libexec/*", "/bin/*", "/sbin/*", "/lib/*", "/lib64/*", NULL};

static const char *const wrappers[] = {
    "sh", "bash", "dash", "zsh", "ksh", "env", "time", "timeout", "nice", "nohup", "xargs", "make", "gmake", "ninja", "ctest",
    "Xvfb", "xauth", "xkbcomp", "mpirun", "mpiexec", "orterun", "orted", "srun", NULL,
};
// clang-format on

enum whose profile_whose(const struct profile *profile)
{
    EACH_POINTER(const char, module, profile->modules)
        if (!text_in_list(module, system_folders))
            return IN_SUBJECT;
    if (profile_used_device_api(profile) || profile->ops->len)
        return IN_SUBJECT;
    return text_in_list(profile_program(profile), wrappers) ? IN_WRAPPER : IN_SYSTEM_PROGRAM;
}

static void add_retain(struct finding *finding, const struct stack *stack)
{
    size_t i = 0;

    while (i < RETAIN_LIMIT - 1 && finding->retains[i] && finding->retains[i] != stack)
        i++;
    finding->retains[i] = stack;
}

static void merge_leak(struct finding *finding, const struct leak *leak)
{
    finding->count += leak->count;
    finding->bytes += leak->bytes;
    finding->indirect = leak->kind == LEAK_INDIRECT;
    finding->mapped = leak->kind == LEAK_MAPPED;
    if (leak->held)
        finding->held = site_stack(leak->held);
    if (leak->owner) {
        finding->owner = site_stack(leak->owner);
        finding->owner_object = leak->owner->space->object;
    }
    for (size_t i = 0; i < RETAIN_LIMIT && leak->retains[i]; i++)
        add_retain(finding, leak->retains[i]);
}

static const char *describe(const struct finding *finding)
{
    const char *subject = finding_subject(finding);
    const char *was = finding->count == 1 ? "was" : "were";
    const char *bytes = counted_text(finding->bytes, "byte");

    if (finding->kind == FINDING_KEPT)
        return text_printf("%s from %s %s never released; the program still points to %s.", subject,
                           finding_source(finding), was, finding->count == 1 ? "it" : "them");
    if (strcmp(finding->object, "thread") == 0)
        return text_printf(
            "%s from %s ended and %s never joined or detached, which keeps %s of stack mapped.",
            counted_text(finding->count, "thread"), finding_source(finding), was, size_text(finding->bytes));
    if (strcmp(finding->object, "block") == 0)
        return text_printf("%s (%s) from %s %s lost%s.", subject, bytes, finding_source(finding), was,
                           finding->indirect ? " indirectly: only other lost blocks point there" : "");
    return text_printf(
        "%s%s from %s %s %s.", subject,
        finding->bytes ? text_printf(" (%s %s)", finding->held ? "keeping alive" : "holding", bytes) : "",
        finding_source(finding), was,
        finding->mapped       ? "released while mapped, and never unmapped"
        : finding->retains[0] ? "retained more often than released"
                              : "never released");
}

/* Objects that differ in name are findings of their own, but only so many from one place. */
static const char *name_apart(GHashTable *counts, const char *group, const char *name)
{
    enum { NAMES_APART = 8 };
    const char *named = text_printf("%s %s", group, name);
    gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, group));

    if (!*name || g_hash_table_contains(counts, named))
        return name;
    if (count == NAMES_APART)
        return "";
    g_hash_table_insert(counts, (void *)group, GSIZE_TO_POINTER(count + 1));
    g_hash_table_insert(counts, (void *)named, NULL);
    return name;
}

static enum finding_kind kind_of(const struct profile *profile, const struct leak *leak)
{
    if (leak_is_of_host(leak) && profile_has_gap(profile, GAP_BYPASSED))
        return FINDING_DOUBTFUL_LEAK;
    return leak->kind == LEAK_KEPT ? FINDING_KEPT : FINDING_LEAK;
}

void find_leaks(const struct profile *profile, bool host, bool device, GPtrArray *found)
{
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    enum whose whose = profile_whose(profile);
    guint first = found->len;

    EACH_POINTER(struct leak, leak, profile->leaks) {
        const struct space *space = leak->site->space;
        bool on_host =
            leak_is_of_host(leak) || (space->role == ROLE_PIECE && space->placement == PLACEMENT_HOST);

        if (!(on_host ? host : device))
            continue;

        /* With the op, or a suppression of one op would hide another's leak from the same stack. */
        const char *group = text_printf("%p %s %s %u %s %s", (const void *)site_source(profile, leak->site),
                                        space->api, space->object, leak->kind, site_op(leak->site),
                                        leak->site->op ? site_plain_op(leak->site) : "");
        const char *name = profile->format > 1 ? name_apart(names, group, leak->site->name) : "";
        const char *key = text_printf("%s %s", group, name);
        struct finding *finding = g_hash_table_lookup(groups, key);

        if (!finding) {
            g_ptr_array_add(found, finding = finding_at_site(kind_of(profile, leak), profile, leak->site));
            g_hash_table_insert(groups, (void *)key, finding);
        }
        finding->whose = whose;
        finding->is_users |= !leak_is_runtimes(profile, leak);
        finding->name = profile->format > 1 ? name : *finding->name ? finding->name : leak->site->name;
        merge_leak(finding, leak);
    }
    for (guint i = first; i < found->len; i++)
        ((struct finding *)found->pdata[i])->message = describe(found->pdata[i]);
}

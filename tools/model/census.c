#include "model/census.h"

/* A process's last profile, or a child that should have one. */
struct entry {
    uint64_t run_id;
    uint32_t parent_pid;
    struct absentee process;
    bool matched;
};

struct census {
    GPtrArray *expected, *present;
};

struct census *census_new(void)
{
    return g_memdup2(
        &(struct census){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)},
        sizeof(struct census));
}

void census_free(struct census *census)
{
    g_ptr_array_unref(census->expected);
    g_ptr_array_unref(census->present);
    g_free(census);
}

static void expect(struct census *census, const struct profile *profile, uint32_t parent_pid,
                   struct absentee process)
{
    PROFILE_ADD(census->expected, struct entry, .run_id = profile->process.run_id, .parent_pid = parent_pid,
                .process = process);
}

void census_add(struct census *census, const struct profile *profile)
{
    const struct process *process = &profile->process;

    EACH_POINTER(struct child, child, profile->children)
        expect(census, profile, process->pid,
               (struct absentee){profile->label, *child->program ? child->program : profile_program(profile),
                                 child->pid, !*child->program, child->unwatched});
    if (!process->started && process->ending != ENDING_EXEC)
        PROFILE_ADD(census->present, struct entry, .run_id = process->run_id,
                    .parent_pid = process->parent_pid, .process.pid = process->pid);
}

/* What a child and a profile must share to be one process, or 0 if this way does not apply. */
typedef uint64_t match_key(const struct entry *entry, bool is_expected);

static uint64_t by_pid(const struct entry *entry, bool is_expected)
{
    (void)is_expected;
    return entry->process.pid;
}

/* system() does not give the pid. */
static uint64_t by_parent(const struct entry *entry, bool is_expected)
{
    return is_expected && entry->process.pid ? 0 : entry->parent_pid;
}

/* In a pid namespace of its own, a process has another pid than its parent knows, and no parent. */
static uint64_t by_namespace(const struct entry *entry, bool is_expected)
{
    return is_expected || !entry->parent_pid;
}

static void match(const struct census *census, match_key *key_of)
{
    g_autoptr(GHashTable) waiting = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);

    EACH_POINTER(struct entry, entry, census->present) {
        void *key = GSIZE_TO_POINTER(hash_pair(entry->run_id, key_of(entry, false)));

        if (entry->matched || !key_of(entry, false))
            continue;
        if (!g_hash_table_contains(waiting, key))
            g_hash_table_insert(waiting, key, g_queue_new());
        g_queue_push_tail(g_hash_table_lookup(waiting, key), entry);
    }
    EACH_POINTER(struct entry, child, census->expected) {
        GQueue *found =
            g_hash_table_lookup(waiting, GSIZE_TO_POINTER(hash_pair(child->run_id, key_of(child, true))));

        if (!child->matched && !child->process.unwatched && found && found->length)
            child->matched = ((struct entry *)g_queue_pop_head(found))->matched = true;
    }
}

GArray *census_absentees(struct census *census)
{
    GArray *absentees = g_array_new(false, false, sizeof(struct absentee));

    match(census, by_pid);
    match(census, by_parent);
    match(census, by_namespace);
    EACH_POINTER(struct entry, child, census->expected)
        if (!child->matched)
            g_array_append_val(absentees, child->process);
    return absentees;
}

const char *absentee_text(const struct absentee *absentee)
{
    const char *who = absentee->forked ? text_printf("A fork (pid %u) of %s", absentee->pid, absentee->parent)
                      : absentee->pid  ? text_printf("%s (pid %u), which %s started,", absentee->program,
                                                     absentee->pid, absentee->parent)
                                       : text_printf("The command \"%s\", which %s started,",
                                                     absentee->program, absentee->parent);

    return text_printf("%s left no profile: %s.", who,
                       absentee->unwatched ? "its environment lacks memprof's LD_PRELOAD"
                       : absentee->forked
                           ? "it could not write its file, or that was removed"
                           : "it is static or setuid, it could not write its file, or that was removed");
}

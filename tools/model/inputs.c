#include "model/inputs.h"

#include "base/output_name.h"
#include "base/text.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_TRIES = 5 };

struct source {
    char *path;
    char *run_file; /* for a file in a run's folder, the started process's profile */
    bool named;     /* by the user */
};

struct reader {
    struct inputs *inputs;
    GPtrArray *sources;
    GHashTable *runs; /* the id of the run that each run_file holds */
    GHashTable *seen; /* processes */
    struct census *census;
    GHashTable *run_ids; /* found in folders, leaving out ranks, which belong together */
    bool has_folders;
    size_t of_other_runs;
};

static void free_source(void *item)
{
    struct source *source = item;

    g_free(source->path);
    g_free(source->run_file);
    g_free(source);
}

static bool exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* A ledger is removed once its profile is written, so one that is left is the later run. */
static char *latest_form(const char *path)
{
    g_autofree char *ledger = g_strconcat(path, LEDGER_SUFFIX, NULL);
    return exists(ledger) ? g_steal_pointer(&ledger) : g_strdup(path);
}

char *without_ledger_suffix(const char *path)
{
    return g_strndup(path,
                     strlen(path) - (g_str_has_suffix(path, LEDGER_SUFFIX) ? strlen(LEDGER_SUFFIX) : 0));
}

static char *folder_of_run(const char *path)
{
    g_autofree char *profile = without_ledger_suffix(path);
    char *folder = g_malloc(PATH_SIZE);

    output_variant(folder, profile, ".d");
    return folder;
}

static char *file_of_run(const char *folder)
{
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);

    if (!g_str_has_suffix(whole, ".d"))
        return NULL;
    whole[strlen(whole) - 2] = '\0';

    g_autofree char *usual = g_strconcat(whole, ".pb", NULL);
    g_autofree char *latest = latest_form(usual);
    return exists(latest) ? g_steal_pointer(&latest) : latest_form(whole);
}

static void add_source(struct reader *reader, const char *path, const char *run_file, bool named)
{
    g_ptr_array_add(reader->sources, g_memdup2(&(struct source){latest_form(path), g_strdup(run_file), named},
                                               sizeof(struct source)));
}

/* Ledgers first: one that was left by an exec says more than the profile of the same image. */
static int by_kind_and_name(gconstpointer first, gconstpointer second)
{
    const char *a = *(char *const *)first;
    const char *b = *(char *const *)second;
    int order = descending(g_str_has_suffix(a, LEDGER_SUFFIX), g_str_has_suffix(b, LEDGER_SUFFIX));

    return order ? order : strverscmp(a, b);
}

static GPtrArray *list_folder(const char *folder)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, ".pb") || g_str_has_suffix(name, ".pb" LEDGER_SUFFIX) ||
            g_str_has_suffix(name, ".d"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, by_kind_and_name);
    return paths;
}

static void add_folder(struct reader *reader, const char *folder, bool with_subfolders)
{
    g_autoptr(GPtrArray) paths = list_folder(folder);
    g_autofree char *run_file = file_of_run(folder);

    EACH_POINTER(char, path, paths)
        if (!g_str_has_suffix(path, ".d") && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            add_source(reader, path, run_file, false);
    EACH_POINTER(char, path, paths)
        if (with_subfolders && g_str_has_suffix(path, ".d"))
            add_folder(reader, path, false);
}

static void add_path(struct reader *reader, const char *path)
{
    g_autofree char *folder = folder_of_run(path);

    reader->has_folders |= reader->inputs->with_descendants || g_file_test(path, G_FILE_TEST_IS_DIR);
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        add_folder(reader, path, true);
        return;
    }
    add_source(reader, path, NULL, true);
    if (reader->inputs->with_descendants)
        add_folder(reader, folder, false);
}

static bool is_being_written(const char *path)
{
    int fd = g_str_has_suffix(path, LEDGER_SUFFIX) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;

    if (fd >= 0)
        close(fd);
    return locked;
}

static GBytes *read_file(const char *path, GError **error)
{
    struct stat status;
    char *bytes;
    gsize size;

    if (stat(path, &status) != 0)
        g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(errno), g_strerror(errno));
    else if (!S_ISREG(status.st_mode))
        (void)FAIL(error, "it is not a regular file");
    else if (status.st_size > PROFILE_SIZE_LIMIT)
        (void)FAIL(error, "it is larger than the limit of %s", size_text(PROFILE_SIZE_LIMIT));
    else if (g_file_get_contents(path, &bytes, &size, error))
        return g_bytes_new_take(bytes, size);
    return NULL;
}

/* The header, with its row counts, is read before the rows, so each counted row is whole.
 * Rarely a ledger grows between two reads, or is not yet sealed; then it is read again. */
static struct profile *load(const char *path, bool lines, GError **error)
{
    for (int attempt = 1;; attempt++) {
        bool running = is_being_written(path);
        g_autoptr(GBytes) bytes = read_file(path, error);

        if (bytes && g_bytes_get_size(bytes) >= SELFMAG &&
            memcmp(g_bytes_get_data(bytes, NULL), ELFMAG, SELFMAG) == 0) {
            (void)FAIL(error, "it is a program, not a profile; to run it, use `memprof run` or `memprof "
                              "check` with -- before it");
            return NULL;
        }

        struct profile *profile = bytes ? profile_parse(path, bytes, running, lines, error) : NULL;

        if (profile || !running || attempt == READ_TRIES)
            return profile;
        g_clear_error(error);
        g_usleep(20000);
    }
}

static struct {
    const char *path; /* interned */
    GThread *thread;
} ahead;

/* The usual way of reading will say why it failed. */
static void *load_quietly(void *path)
{
    g_autoptr(GError) ignored = NULL;

    return load(path, true, &ignored);
}

/* An earlier input may end the program, and libraries must not be torn down under the thread. */
static void wait_for_read_ahead(void)
{
    struct profile *unused = ahead.thread && ahead.thread != g_thread_self()
                                 ? g_thread_join(g_steal_pointer(&ahead.thread))
                                 : NULL;

    g_clear_pointer(&unused, profile_unref);
}

void inputs_read_ahead(const char *path)
{
    g_autofree char *latest = latest_form(path);

    g_assert(!ahead.thread);
    ahead.path = text_intern(latest);
    ahead.thread = g_thread_try_new("read ahead", load_quietly, (void *)ahead.path, NULL);
    atexit(wait_for_read_ahead);
}

static struct profile *load_unless_ahead(const char *path, bool lines, GError **error)
{
    struct profile *profile =
        ahead.thread && strcmp(path, ahead.path) == 0 ? g_thread_join(g_steal_pointer(&ahead.thread)) : NULL;

    return profile ? profile : load(path, lines, error);
}

/* Whether a process died, or the disk filled, before its ledger had a header. */
static bool is_blank_ledger(const char *path)
{
    g_autoptr(GBytes) bytes = g_str_has_suffix(path, LEDGER_SUFFIX) ? read_file(path, NULL) : NULL;
    static const char blank[sizeof LEDGER_MAGIC - 1];

    return bytes &&
           (!g_bytes_get_size(bytes) || (g_bytes_get_size(bytes) > sizeof blank &&
                                         memcmp(g_bytes_get_data(bytes, NULL), blank, sizeof blank) == 0));
}

static uint64_t run_in(struct reader *reader, const char *path)
{
    gpointer id = NULL;

    if (path && !g_hash_table_lookup_extended(reader->runs, path, NULL, &id)) {
        g_autoptr(GError) ignored = NULL;
        g_autoptr(Profile) profile = load(path, false, &ignored);

        id = profile ? GSIZE_TO_POINTER(profile->process.run_id) : NULL;
        g_hash_table_insert(reader->runs, g_strdup(path), id);
    }
    return GPOINTER_TO_SIZE(id);
}

/* What --only and --skip can name a process by. */
struct identity {
    const char *program, *command;
    uint32_t pid;
    int32_t rank;
};

static bool matches_any(struct identity process, const char *const *patterns)
{
    for (; patterns && *patterns; patterns++)
        if (pattern_matches(*patterns, process.program) ||
            strcmp(*patterns, text_printf("%u", process.pid)) == 0 ||
            strcmp(*patterns, text_printf("rank%d", process.rank)) == 0 ||
            (strpbrk(*patterns, " /.") && pattern_matches(*patterns, process.command)))
            return true;
    return false;
}

static bool is_chosen(const struct inputs *inputs, struct identity process)
{
    return (!inputs->only || matches_any(process, inputs->only)) && !matches_any(process, inputs->skip);
}

static bool is_of_another_run(struct reader *reader, const struct source *source,
                              const struct profile *profile)
{
    uint64_t run = reader->inputs->run_id ? reader->inputs->run_id : run_in(reader, source->run_file);
    return run && run != profile->process.run_id;
}

/* Copies that the user lists are added up; a ledger and the profile made from it are not. */
static bool is_new_process(struct reader *reader, const struct source *source, const struct profile *profile)
{
    const struct process *process = &profile->process;
    g_autofree char *folder = g_path_get_dirname(source->run_file ? source->run_file : source->path);
    g_autofree char *place = g_canonicalize_filename(folder, NULL);
    g_autofree char *key =
        g_strdup_printf("%s %u %" G_GUINT64_FORMAT, place, process->pid, process->start_unix_nanos);

    return profile->from_ledger ? g_hash_table_add(reader->seen, g_steal_pointer(&key))
                                : !g_hash_table_contains(reader->seen, key);
}

static bool is_wanted(struct reader *reader, const struct source *source, const struct profile *profile)
{
    struct inputs *inputs = reader->inputs;

    /* A trace has no run id. It may lie anywhere, but is no part of a run that we started. */
    if (!profile->is_run && !inputs->run_id)
        return true;
    if (is_of_another_run(reader, source, profile)) {
        reader->of_other_runs++;
        return false;
    }
    if (!is_new_process(reader, source, profile))
        return false;
    census_add(reader->census, profile);
    inputs->has_started |= profile->process.started && profile->process.pid == inputs->started_pid;

    bool has_become_another = profile->process.ending == ENDING_EXEC_UNSEEN;
    const char *successor = profile->process.successor;
    return is_chosen(inputs, (struct identity){profile_program(profile), profile_command(profile),
                                               profile->process.pid, profile->process.rank}) &&
           !(has_become_another && !profile->process.started &&
             matches_any((struct identity){text_file_name(successor), successor, 0, -1}, inputs->skip));
}

static void note_descendants(struct reader *reader, const char *path, uint64_t run_id)
{
    g_autofree char *folder = folder_of_run(path);
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    g_autofree char *mark = g_strdup_printf(".%x.", (unsigned)run_id);
    g_autoptr(GPtrArray) files = list_folder(folder);
    g_autofree char *profile = without_ledger_suffix(path);
    int64_t count = 0;

    for (const char *const *given = reader->inputs->paths; *given; given++) {
        g_autofree char *other = g_canonicalize_filename(*given, NULL);

        if (path_is_within(other, whole))
            return;
    }
    EACH_POINTER(char, file, files)
        count += strstr(text_file_name(file), mark) != NULL;
    if (count)
        g_ptr_array_add(reader->inputs->notes,
                        (void *)text_printf("This run has %s in %s. To add them, name both: %s %s",
                                            counted_text(count, "more profile"), folder, profile, folder));
}

static bool fail_to_load(struct reader *reader, const struct source *source, GError **error)
{
    bool gone = g_error_matches(*error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
    bool blank = is_blank_ledger(source->path);

    if (source->run_file && (gone || blank)) {
        g_clear_error(error);
        g_ptr_array_add(reader->inputs->notes,
                        (void *)text_printf("%s was skipped: its process %s.", source->path,
                                            gone ? "ended while the folder was read" : "recorded nothing"));
        return true;
    }
    reader->inputs->missing = gone || blank;
    if (blank) {
        g_clear_error(error);
        (void)FAIL(error, "the latest run recorded nothing (it was killed at once, or the disk was full)");
    }
    g_prefix_error(error, "cannot read %s: ", source->path);
    return false;
}

static bool read_source(struct reader *reader, struct source *source, GError **error)
{
    struct inputs *inputs = reader->inputs;

    /* The process may have finished since the folder was listed. */
    if (!exists(source->path) && !source->run_file) {
        g_autofree char *ledger = source->path;

        source->path = without_ledger_suffix(ledger);
    }

    g_autoptr(Profile) profile = load_unless_ahead(source->path, !inputs->without_lines, error);
    if (!profile)
        return fail_to_load(reader, source, error);
    if (!is_wanted(reader, source, profile))
        return true;
    if (source->named && profile->process.run_id && !inputs->with_descendants)
        note_descendants(reader, source->path, profile->process.run_id);
    /* A process has a profile for each image that it has run. */
    if (!source->named && profile->process.started && profile->process.rank < 0)
        g_hash_table_add(reader->run_ids, g_memdup2(&profile->process.run_id, sizeof(gint64)));
    inputs->visited++;
    if (inputs->visit)
        inputs->visit(profile, inputs->context);
    return true;
}

static void report_absentees(const struct reader *reader)
{
    enum { NOTED = 8 };
    const struct inputs *inputs = reader->inputs;
    g_autoptr(GArray) absentees = census_absentees(reader->census);

    for (guint i = 0; i < absentees->len; i++) {
        const struct absentee *absentee = &g_array_index(absentees, struct absentee, i);
        const char *program = absentee->pid ? text_file_name(absentee->program) : absentee->program;

        if (!is_chosen(inputs, (struct identity){program, absentee->program, absentee->pid, -1}))
            continue;
        if (inputs->miss)
            inputs->miss(absentee, inputs->context);
        else if (i < NOTED && !absentee->unwatched)
            g_ptr_array_add(inputs->notes, (void *)absentee_text(absentee));
    }
}

bool inputs_read(struct inputs *inputs, GError **error)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(free_source);
    g_autoptr(GHashTable) runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(Census) census = census_new();
    g_autoptr(GHashTable) run_ids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct reader reader = {inputs, sources, runs, seen, census, run_ids};

    inputs->visited = 0;
    for (const char *const *path = inputs->paths; *path; path++)
        add_path(&reader, *path);
    EACH_POINTER(struct source, source, sources) {
        bool is_new = g_hash_table_add(seen, g_canonicalize_filename(source->path, NULL));

        if (inputs->progress)
            inputs->progress(source_index + 1, sources->len);
        if (is_new && !read_source(&reader, source, error))
            return false;
    }
    if (reader.has_folders)
        report_absentees(&reader);
    if (reader.of_other_runs)
        g_ptr_array_add(inputs->notes,
                        (void *)text_printf("Skipped %s that another run left.",
                                            counted_text((int64_t)reader.of_other_runs, "profile")));
    if (g_hash_table_size(run_ids) > 1)
        g_ptr_array_add(
            inputs->notes,
            (void *)text_printf("%s are added up here. For one of them, name its file.",
                                counted_text((int64_t)g_hash_table_size(run_ids), "separate run")));
    inputs->missing = !inputs->visited;
    return inputs->visited ||
           FAIL(error,
                inputs->only || inputs->skip ? "no process in %s is left by --only and --skip"
                                             : "no profile of this run in %s",
                inputs->paths[0]);
}

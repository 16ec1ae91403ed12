#include "process/files.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/options.h"
#include "base/sys.h"
#include "base/text.h"
#include "encode/encode.h"
#include "ledger/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CLAIM_TRIES = 3, NAME_TRIES = 10000 };

struct run_identity run;

/* Static, because a process may end on a very small stack. */
static struct {
    char program[64];
    int rank;
    bool started, claimed, complained;
    char ledger[PATH_SIZE], folder[PATH_SIZE], profile[PATH_SIZE], temporary[PATH_SIZE];
} files;

static uint64_t new_run_id(void)
{
    uint64_t id = hash_pair(clock_read(CLOCK_REALTIME), (uint64_t)sys_pid());
    const unsigned char *random = (const void *)getauxval(AT_RANDOM);

    /* The stack protector's secret is made of these bytes too, so only a few are used. */
    return random ? hash_mix(id, (uint64_t)(random[1] ^ random[9]) << 8 | (random[2] ^ random[10])) : id;
}

bool files_join_run(char *const *environment, const char *program)
{
    const char *inherited = environment_get(environment, RUN_VARIABLE);
    const char *out = environment_get(environment, option_table[OPTION_OUT].variable);
    uint64_t out_hash = hash_text(0, out ? out : "");

    TEXT_SET(files.program, "%s", text_file_name(program));
    files.rank = output_rank(environment);
    if (inherited && run_identity_parse(&run, inherited) && (!out_hash || out_hash == run.out_hash))
        return true;

    run.id = new_run_id();
    run.started_pid = 0;
    run.out_hash = out_hash;
    if (output_expand(run.path, options.out, environment, sys_pid(), program))
        return true;
    log_line("MEMPROF_OUT gives a path that is too long; nothing is recorded");
    return false;
}

static void complain(const char *path, int error, const char *consequence)
{
    if (files.started && !files.complained)
        log_line("cannot write %s: %s; %s", path, log_reason(error), consequence);
    files.complained = true;
}

static bool is_linked(int fd)
{
    struct stat status;
    return SYS(fstat, fd, &status) == 0 && status.st_nlink > 0;
}

/* Where the file system has no locks, every ledger looks abandoned. */
static bool is_locked_by_another(int fd)
{
    return SYS(flock, fd, LOCK_EX | LOCK_NB) == -EWOULDBLOCK;
}

/* Removes a ledger that no living process owns. It is unlinked, never truncated, so that no
 * planted link is followed and no mapping of it loses its pages. */
static int remove_abandoned(const char *path)
{
    int fd = sys_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    int error = fd >= 0 && is_locked_by_another(fd) ? -EBUSY : 0;

    if (fd == -EACCES || (!error && (fd < 0 || is_linked(fd)) && sys_unlink(path) == -EPERM))
        error = -EBUSY;
    if (fd >= 0)
        sys_close(fd);
    return error;
}

/* A lock lasts as long as its open file does, and a mapping keeps that without a descriptor.
 * This mapping ends with the process or its exec, and no child inherits it. */
static bool own(const char *path)
{
    int fd = sys_open(path, O_RDONLY | O_NOFOLLOW);

    if (fd < 0)
        return true;

    bool owned = !is_locked_by_another(fd) && is_linked(fd);
    void *page = owned ? sys_map_file(fd, 0, 1, PROT_NONE, MAP_SHARED) : NULL;
    if (page)
        SYS(madvise, page, 1, MADV_DONTFORK);
    sys_close(fd);
    return owned;
}

/* Creates files.ledger. -EBUSY if a living process, or another user, has that name. */
static int claim_ledger(void)
{
    for (int attempt = 0; attempt < CLAIM_TRIES; attempt++) {
        int fd = sys_open(files.ledger, O_RDWR | O_CREAT | O_EXCL);

        if (fd == -EEXIST) {
            if (remove_abandoned(files.ledger) < 0)
                break;
        } else if (fd < 0 || (own(files.ledger) && is_linked(fd))) {
            return fd;
        } else {
            sys_close(fd);
        }
    }
    return -EBUSY;
}

static int claim_started_ledger(void)
{
    return TEXT_SET(files.ledger, "%s" LEDGER_SUFFIX, run.path) ? claim_ledger() : -ENAMETOOLONG;
}

static int claim_first_ledger(void)
{
    struct stat status;

    /* Renaming a profile onto /dev/null would replace the device. */
    if (sys_lstat(run.path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        return S_ISDIR(status.st_mode) ? -EISDIR : -ENODEV;

    int fd = claim_started_ledger();
    if (fd != -EBUSY)
        return fd;
    output_with_pid(run.path, run.path, sys_pid());
    log_line("another process is writing %s; this run writes %s", files.ledger, text_file_name(run.path));
    return claim_started_ledger();
}

static int prepare_folder(void)
{
    return output_variant(files.folder, run.path, ".d") ? sys_private_folder(files.folder) : -ENAMETOOLONG;
}

/* The name survives an exec, so that the next image replaces this one's ledger. */
static int claim_descendant_ledger(void)
{
    int fd = prepare_folder();

    if (fd < 0)
        return fd;
    fd = -EBUSY;
    for (int n = 0; fd == -EBUSY && n < NAME_TRIES; n++)
        fd = TEXT_SET(files.ledger, "%s/%d.%x.%d.pb" LEDGER_SUFFIX, files.folder, sys_pid(), (unsigned)run.id,
                      n)
                 ? claim_ledger()
                 : -ENAMETOOLONG;
    return fd;
}

/* A process with the started one's pid is that one, after an exec, only if its ledger waits for it. */
static int claim_any_ledger(bool forked)
{
    files.started = !forked && !run.started_pid;
    if (files.started) {
        run.started_pid = (uint32_t)sys_pid();
        return claim_first_ledger();
    }
    if (!forked && run.started_pid == (uint32_t)sys_pid() &&
        TEXT_SET(files.ledger, "%s" LEDGER_SUFFIX, run.path) && sys_exists(files.ledger)) {
        int fd = claim_started_ledger();

        files.started = fd != -EBUSY;
        if (files.started)
            return fd;
    }
    return claim_descendant_ledger();
}

bool files_open_ledger(bool forked)
{
    int fd = claim_any_ledger(forked);

    files.claimed = fd >= 0;
    if (fd == -EISDIR || fd == -ENODEV) {
        log_line("cannot write %s: it is not a regular file; nothing is recorded", run.path);
        run.id = 0;
        return false;
    }

    bool opened = store_open(fd, files.ledger);
    if (fd >= 0)
        sys_close(fd);
    if (!opened)
        complain(files.ledger, -ENOMEM, "nothing is recorded");
    else if (store_detach_reason())
        complain(files.ledger, store_detach_reason(), "recording in memory, to try again at exit");
    return opened;
}

bool files_is_started_process(void)
{
    return files.started;
}

static int name_descendant_profile(void)
{
    char rank[24] = "";
    int error = prepare_folder();

    if (files.rank >= 0)
        TEXT_SET(rank, ".rank%d", files.rank);
    for (int n = 1; !error && n < NAME_TRIES; n++) {
        if (!TEXT_SET(files.profile, "%s/%s%s.%d.%x.%d.pb", files.folder, files.program, rank, sys_pid(),
                      (unsigned)run.id, n))
            return -ENAMETOOLONG;
        if (!sys_exists(files.profile))
            return 0;
    }
    return error ? error : -EEXIST;
}

static int write_bytes(const uint8_t *bytes, size_t size, void *unused)
{
    (void)unused;
    if (!TEXT_SET(files.temporary, "%s.%d.tmp", files.profile, sys_pid()))
        return -ENAMETOOLONG;
    return sys_replace_file(files.profile, files.temporary, bytes, size);
}

const char *files_write_profile(bool before_exec)
{
    TEXT_SET(files.profile, "%s", run.path);

    int error = files.started && !before_exec ? 0 : name_descendant_profile();
    if (!error)
        error = ledger_encode(&store, write_bytes, NULL);
    if (error)
        complain(files.profile, error,
                 store_detach_reason() ? "the profile is lost"
                                       : "the tools can read its " LEDGER_SUFFIX " file");
    return error ? NULL : files.profile;
}

void files_remove_ledger(void)
{
    if (files.claimed)
        sys_unlink(files.ledger);
}

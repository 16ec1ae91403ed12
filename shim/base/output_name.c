#include "base/output_name.h"

#include "base/options.h"
#include "base/sys.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>

static const struct {
    const char *rank, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"PALS_RANKID", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

static int find_rank(char *const *environment, bool *alone)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const char *rank = environment_get(environment, launchers[i].rank);
        const char *size = environment_get(environment, launchers[i].size);

        if (!rank || !*rank || strspn(rank, "0123456789") != strnlen(rank, 10) || strlen(rank) > 9)
            continue;
        /* A Slurm batch script is task 0 of no step. */
        *alone = size ? strcmp(size, "1") == 0 : *rank == '0' && environment_get(environment, "SLURM_JOB_ID");
        return (int)strtol(rank, NULL, 10);
    }
    *alone = true;
    return -1;
}

int output_rank(char *const *environment)
{
    bool alone;
    int rank = find_rank(environment, &alone);

    return alone ? -1 : rank;
}

/* Appends the field at `*mark`, and moves `*mark` to the field's last character. */
static bool append_field(char *path, const char **mark, char *const *environment, int pid,
                         const char *program)
{
    struct utsname system = {0};
    char name[128];
    const char *value;
    bool alone;

    switch (*++*mark) {
    case 'p':
        return text_append(path, PATH_SIZE, "%d", pid);
    case 'e':
        return text_append(path, PATH_SIZE, "%s", text_file_name(program));
    case 'h':
        SYS(uname, &system);
        return text_append(path, PATH_SIZE, "%s", system.nodename);
    case 'r':
        pid = find_rank(environment, &alone);
        return text_append(path, PATH_SIZE, "%d", pid < 0 ? 0 : pid);
    case 'q':
        TEXT_SET(name, "%.*s", (int)strcspn(*mark + 2, "}"), *mark + 2);
        *mark = strchr(*mark, '}');
        value = environment_get(environment, name);
        return text_append(path, PATH_SIZE, "%s", value ? value : "");
    default:
        return text_append(path, PATH_SIZE, "%%");
    }
}

static void make_absolute(char *path)
{
    static char folder[PATH_SIZE];

    if (*path != '/' && SYS(getcwd, folder, sizeof folder) > 0 &&
        text_append(folder, sizeof folder, "/%s", path))
        memcpy(path, folder, strlen(folder) + 1);
}

bool output_expand(char *path, const char *pattern, char *const *environment, int pid, const char *program)
{
    int rank = output_rank(environment);
    char ending[32];

    *path = '\0';
    for (const char *at = pattern; *at; at++) {
        int plain = (int)strcspn(at, "%");

        if (plain ? !text_append(path, PATH_SIZE, "%.*s", plain, at)
                  : !append_field(path, &at, environment, pid, program))
            return false;
        at += plain ? plain - 1 : 0;
    }
    make_absolute(path);
    TEXT_SET(ending, ".rank%d.pb", rank);
    return rank < 0 || strchr(pattern, '%') || output_variant(path, path, ending);
}

bool output_variant(char *path, const char *base, const char *ending)
{
    size_t length = strnlen(base, PATH_SIZE - 1);

    if (length > 3 && strcmp(base + length - 3, ".pb") == 0)
        length -= 3;
    memmove(path, base, length);
    path[length] = '\0';
    return text_append(path, PATH_SIZE, "%s", ending);
}

bool output_with_pid(char *path, const char *base, int pid)
{
    char ending[32];

    TEXT_SET(ending, ".%d.pb", pid);
    return output_variant(path, base, ending);
}

bool run_identity_parse(struct run_identity *run, const char *text)
{
    uint64_t numbers[3];

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char *end;

        numbers[i] = strtoull(text, &end, 16);
        if (end == text || *end != ':')
            return false;
        text = end + 1;
    }
    run->id = numbers[0];
    run->started_pid = (uint32_t)numbers[1];
    run->out_hash = numbers[2];
    return *text && TEXT_SET(run->path, "%s", text);
}

void run_identity_format(const struct run_identity *run, char *text, size_t size)
{
    text_append(text, size, "%" PRIx64 ":%" PRIx32 ":%" PRIx64 ":%s", run->id, run->started_pid,
                run->out_hash, run->path);
}

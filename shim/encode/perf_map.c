#include "encode/perf_map.h"

#include "base/sys.h"
#include "base/text.h"
#include "encode/encoder.h"

#include <stdlib.h>
#include <unistd.h>

enum { STRETCH_SHIFT = 12, LARGEST_FUNCTION = 16 << 20, LARGEST_MAP = 256 << 20 };

/* The generated locations, in a list for each stretch of addresses. */
struct generated {
    struct scratch_index first;
    uint32_t *next;
};

struct perf_map_path perf_map_path(uint32_t pid)
{
    struct perf_map_path path;

    TEXT_SET(path.text, "/tmp/perf-%u.map", pid);
    return path;
}

static struct generated list_generated(struct encoder *encoder)
{
    const Memprof__Locations *locations = encoder->profile.locations;
    struct generated generated = {
        .next = scratch_room(&encoder->scratch, locations->n_module * sizeof(uint32_t))};

    for (uint32_t i = 1; i < locations->n_module; i++) {
        if (locations->module[i] || (locations->address[i] - 1) >> STRETCH_SHIFT == 0 ||
            !locations->address[i])
            continue;

        uint32_t *first = scratch_index_slot(&encoder->scratch, &generated.first,
                                             (locations->address[i] - 1) >> STRETCH_SHIFT);
        generated.next[i] = *first;
        *first = i;
    }
    return generated;
}

/* NULL unless the map is this user's, and was written during the run: an earlier process may have had the
 * pid. */
static char *read_map(struct encoder *encoder)
{
    const struct ledger_process *process = &encoder->ledger->header->process;
    struct perf_map_path path = perf_map_path(process->pid);
    struct stat status;

    if (sys_lstat(path.text, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_uid != (uid_t)SYS_ID(geteuid) || status.st_size > LARGEST_MAP ||
        (uint64_t)status.st_mtime + 1 < process->start_unix_nanos / 1000000000)
        return NULL;

    char *text = scratch_room(&encoder->scratch, (size_t)status.st_size + 1);
    return sys_read_file(path.text, text, (size_t)status.st_size + 1) > 0 ? text : NULL;
}

/* A line is "START SIZE name", in hexadecimal. */
static void apply_line(struct encoder *encoder, const struct generated *generated, char *line)
{
    Memprof__Locations *locations = encoder->profile.locations;
    uint64_t start = strtoull(line, &line, 16);
    uint64_t size = min_u64(strtoull(line, &line, 16), LARGEST_FUNCTION);

    line += strspn(line, " \t");
    line[min_u64(strcspn(line, "\r"), TEXT_LIMIT - 1)] = '\0';
    for (uint64_t stretch = start >> STRETCH_SHIFT;
         *line && stretch && stretch <= (start + size) >> STRETCH_SHIFT; stretch++) {
        for (uint32_t i = scratch_index_get(&generated->first, stretch); i; i = generated->next[i]) {
            if (locations->address[i] - 1 - start < size) {
                locations->function_start[i] = start;
                locations->function[i] = encoder_string(encoder, line);
            }
        }
    }
}

void perf_map_name_locations(struct encoder *encoder)
{
    struct generated generated = list_generated(encoder);
    char *text = generated.first.count ? read_map(encoder) : NULL;

    for (char *line; (line = strsep(&text, "\n"));)
        apply_line(encoder, &generated, line);
}

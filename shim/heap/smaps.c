#include "heap/smaps.h"

#include "base/sys.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* A line has at most one path. */
static char text[2 * 4096 + 512];

static uint64_t kib_after(const char *lines, const char *key)
{
    const char *found = strstr(lines, key);

    return found ? strtoull(found + strlen(key), NULL, 10) << 10 : 0;
}

/* "start-end rwxp offset device inode path" */
static struct smaps_area area_of(char *line)
{
    struct smaps_area area = {.start = strtoull(line, &line, 16)};

    area.end = strtoull(line + 1, &line, 16);
    area.accessible = !text_starts_with(line, " ---");
    area.shared = strnlen(line, 5) == 5 && line[4] == 's';
    for (int field = 0; field < 3 && *line; field++)
        line = strchrnul(line + 1, ' ');
    area.inode = strtoull(line, &line, 10);
    line += strspn(line, " ");
    memcpy(area.name, line, strnlen(line, sizeof area.name - 1));
    return area;
}

/* An area's flags are its last line. */
static void read_line(char *line, struct smaps_area *area, void (*visit)(const struct smaps_area *area))
{
    if (*line < 'A' || *line > 'Z') {
        *area = area_of(line);
    } else if (*line == 'R') {
        area->rss += kib_after(line, "Rss:");
    } else if (*line == 'P' && line[1] == 'r') {
        area->private_bytes += kib_after(line, "Private_Clean:") + kib_after(line, "Private_Dirty:");
    } else if (text_starts_with(line, "VmFlags:")) {
        area->not_dumped = strstr(line, " dd") != NULL;
        visit(area);
    }
}

/* thread-self, because /proc/self is empty once the main thread has ended. A reading is long, and meanwhile
 * the program's other threads may count on the lowest free descriptor. */
static int open_smaps(void)
{
    enum { OUT_OF_THE_WAY = 56 }; /* the kernel's first table has 64, and to grow it is slow */
    int low = sys_open("/proc/thread-self/smaps", O_RDONLY);
    int high = low >= 0 && low < OUT_OF_THE_WAY ? (int)SYS(fcntl, low, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY) : -1;

    if (high < 0)
        return low;
    sys_close(low);
    return high;
}

static bool visit_areas(char *room, size_t size, void (*visit)(const struct smaps_area *area))
{
    int fd = open_smaps();
    struct smaps_area area = {0};
    size_t kept = 0;
    long got = -1;

    while (fd >= 0 && (got = SYS(read, fd, room + kept, size - kept)) > 0) {
        char *line = room;
        char *end = room + kept + got;

        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
            *newline = '\0';
            read_line(line, &area, visit);
        }
        kept = (size_t)(end - line);
        memmove(room, line, kept);
    }
    if (fd >= 0)
        sys_close(fd);
    return got == 0 && !kept && area.end;
}

bool smaps_each(void (*visit)(const struct smaps_area *area))
{
    return visit_areas(text, sizeof text, visit);
}

static struct smaps_area widened;

static void widen(const struct smaps_area *area)
{
    if (area->end <= widened.start || area->start >= widened.end)
        return;
    widened.start = min_u64(widened.start, area->start);
    widened.end = max_u64(widened.end, area->end);
    widened.rss += area->rss;
}

bool smaps_around(struct smaps_area *span)
{
    static char room[sizeof text];

    widened = (struct smaps_area){.start = span->start, .end = span->end};

    bool known = visit_areas(room, sizeof room, widen);

    *span = widened;
    return known;
}

uint64_t smaps_high_water_mark(void)
{
    return sys_read_file("/proc/thread-self/status", text, sizeof text) > 0 ? kib_after(text, "\nVmHWM:") : 0;
}

uint64_t smaps_lazily_free(void)
{
    static char sums[2048];

    return sys_read_file("/proc/thread-self/smaps_rollup", sums, sizeof sums) > 0
               ? kib_after(sums, "\nLazyFree:")
               : 0;
}

#include "ledger/store.h"

#include "base/arena.h"
#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum {
    EXTENT_UNIT = 64 << 10,
    FIRST_EXTENT = 3 * EXTENT_UNIT,
    LARGEST_WRITTEN_EXTENT = 1 << 20,
    EXTENT_LIMIT = TABLE_COUNT * CHUNK_LIMIT
};

/* One mapping, from which chunks are carved. */
struct extent {
    char *memory;
    uint64_t size;
    uint64_t offset;
    bool in_file;
};

struct ledger store CACHE_ALIGNED;

static struct {
    char path[4096];
    struct stat identity;
    int detach_reason;
    uint64_t file_size;
    struct extent extents[EXTENT_LIMIT];
    unsigned extent_count;
    uint64_t last_extent_used;
    struct map texts;
} backing;

/* Of each table's last chunk, so that adding a row takes no search for it. */
static struct tail {
    uintptr_t origin; /* where row 0 would be, if all lay in line with these */
    uint32_t end;     /* the first row that is past it, or past the limit */
} tails[TABLE_COUNT];

/* `size` is a multiple of EXTENT_UNIT. */
static int write_zeros(int fd, uint64_t offset, uint64_t size)
{
    static const char zeros[4096];
    struct iovec pages[FIRST_EXTENT / sizeof zeros];

    for (size_t i = 0; i < COUNT_OF(pages); i++)
        pages[i] = (struct iovec){(void *)zeros, sizeof zeros};
    for (uint64_t done = 0; done < size; done += FIRST_EXTENT) {
        long batch = (long)min_u64(size - done, FIRST_EXTENT);
        long written = SYS(pwritev, fd, pages, batch / (long)sizeof zeros, offset + done);

        if (written != batch)
            return written < 0 ? (int)written : -ENOSPC;
    }
    return 0;
}

/* A store to a page that has no room on the disk would raise SIGBUS. Writing reserves the room
 * without placing blocks, so a short run's ledger comes and goes without touching the disk. */
static int reserve_room(int fd, uint64_t offset, uint64_t size)
{
    long result;

    if (!sys_file_size_allowed(offset + size))
        return -EFBIG;
    if (size <= LARGEST_WRITTEN_EXTENT)
        return write_zeros(fd, offset, size);
    do
        result = SYS(fallocate, fd, 0, offset, size);
    while (result == -EINTR);
    return result == -EOPNOTSUPP ? write_zeros(fd, offset, size) : (int)result;
}

static char *map_more_of_file(int fd, uint64_t size)
{
    int error = fd < 0 ? fd : reserve_room(fd, backing.file_size, size);
    char *memory =
        error ? NULL : sys_map_file(fd, backing.file_size, size, PROT_READ | PROT_WRITE, MAP_SHARED);

    if (!memory)
        backing.detach_reason = error ? error : -ENOMEM;
    return memory;
}

static bool add_extent(int fd, uint64_t size)
{
    struct extent extent = {.size = round_up(size, EXTENT_UNIT), .offset = backing.file_size};

    extent.memory = backing.detach_reason ? NULL : map_more_of_file(fd, extent.size);
    extent.in_file = extent.memory != NULL;
    if (!extent.in_file && !(extent.memory = sys_map(extent.size)))
        return false;

    backing.file_size += extent.size;
    backing.extents[backing.extent_count++] = extent;
    backing.last_extent_used = 0;
    return true;
}

/* No descriptor is held between calls, because programs close and reuse them. */
static int reopen_file(void)
{
    struct stat now;
    int fd = backing.detach_reason ? backing.detach_reason
                                   : sys_open(backing.path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);

    if (fd >= 0 && (SYS(fstat, fd, &now) < 0 || now.st_ino != backing.identity.st_ino ||
                    now.st_dev != backing.identity.st_dev)) {
        sys_close(fd);
        return -ESTALE;
    }
    return fd;
}

static bool make_room(uint64_t size)
{
    if (backing.extents[backing.extent_count - 1].size - backing.last_extent_used >= size)
        return true;

    int fd = reopen_file();
    bool added = add_extent(fd, size);

    if (fd >= 0)
        sys_close(fd);
    if (backing.detach_reason)
        store_note_gap(GAP_LEDGER_DETACHED);
    return added;
}

static COLD bool add_chunk(enum ledger_table table, size_t chunk)
{
    uint64_t size = round_up(ledger_chunk_bytes(table, chunk), 64);

    HOLD(LOCK(FILE));
    if (!make_room(size))
        return false;

    const struct extent *extent = &backing.extents[backing.extent_count - 1];
    store.chunks[table][chunk] = extent->memory + backing.last_extent_used;
    store.header->chunk_offsets[table][chunk] =
        extent->in_file ? extent->offset + backing.last_extent_used : 0;
    backing.last_extent_used += size;
    tails[table] = (struct tail){(uintptr_t)store.chunks[table][chunk] -
                                     (size_t)ledger_chunk_start(chunk) * ledger_shapes[table].row_size,
                                 ledger_chunk_end(table, chunk)};
    return true;
}

/* The index of `rows` free rows within one chunk, or 0. */
static NOINLINE uint32_t reserve_rows(enum ledger_table table, uint32_t rows)
{
    uint32_t index = store.header->counts[table];

    while (index + rows <= ledger_shapes[table].limit) {
        size_t chunk = ledger_chunk_of(index);

        if (!store.chunks[table][chunk] && !add_chunk(table, chunk))
            break;
        if (index + rows <= ledger_chunk_start(chunk + 1))
            return index;
        index = ledger_chunk_start(chunk + 1);
    }
    store_note_gap(GAP_NO_MEMORY);
    return 0;
}

static void note_no_memory(void)
{
    store_note_gap(GAP_NO_MEMORY);
}

bool store_open(int fd, const char *path)
{
    for (unsigned i = 0; i < backing.extent_count; i++)
        sys_unmap(backing.extents[i].memory, backing.extents[i].size);
    arena_failure_listener = NULL;
    store = (struct ledger){0};
    memset(tails, 0, sizeof tails);
    backing.extent_count = 0;
    backing.file_size = 0;
    backing.texts = (struct map){0};
    backing.detach_reason = fd < 0 ? fd : (int)SYS(fstat, fd, &backing.identity);
    TEXT_SET(backing.path, "%s", path);

    if (!add_extent(fd, FIRST_EXTENT))
        return false;
    store.header = (struct ledger_header *)backing.extents[0].memory;
    store.header->version = LEDGER_VERSION;
    store.header->header_size = sizeof *store.header;
    backing.last_extent_used = sizeof *store.header;
    arena_failure_listener = note_no_memory;

    for (enum ledger_table table = 0; table < TABLE_COUNT; table++) {
        if (ledger_starts_with_rows(table) && !add_chunk(table, 0))
            return false;
        store.header->counts[table] = 1;
    }
    return true;
}

bool store_has_inode(uint64_t inode)
{
    return inode == backing.identity.st_ino;
}

int store_detach_reason(void)
{
    return backing.detach_reason;
}

void store_seal(void)
{
    __atomic_signal_fence(__ATOMIC_RELEASE);
    memcpy(store.header->magic, LEDGER_MAGIC, sizeof store.header->magic);
}

static bool caller_guards(enum ledger_table table)
{
    switch (table) {
    case TABLE_MODULE ... TABLE_FRAME:
        return lock_is_held(LOCK(STACKS));
    case TABLE_THREAD ... TABLE_SINGLE:
    case TABLE_FAILURE:
    case TABLE_SPAN:
    case TABLE_CHILD:
    case TABLE_HOLDINGS:
    case TABLE_INVENTORY:
        return lock_is_held(LOCK(ACCOUNT));
    case TABLE_READING: /* its one writer has a lock of its own */
        return true;
    default:
        return lock_is_held(LOCK(OBJECTS));
    }
}

void *store_reserve(enum ledger_table table)
{
    uint32_t next = store.header->counts[table];

    ASSERT(caller_guards(table));
    if (UNLIKELY(next >= tails[table].end) && !reserve_rows(table, 1))
        return NULL;

    void *row = (void *)(tails[table].origin + (size_t)next * ledger_shapes[table].row_size);

    ASSERT(row == ledger_row(&store, table, next, ledger_shapes[table].row_size));
    ASSUME(row);
    PREFETCH((uintptr_t)row + 256);
    return row;
}

uint32_t store_add(enum ledger_table table, const void *row)
{
    void *room = store_reserve(table);

    if (!room)
        return 0;
    memcpy(room, row, ledger_shapes[table].row_size);
    return store_publish(table);
}

bool store_has_room(enum ledger_table table)
{
    return store_count(table) < ledger_shapes[table].limit;
}

uint32_t store_find_text(const char *text)
{
    uint64_t key = text_key(text);

    HOLD(LOCK(TEXTS));
    return (uint32_t)map_get(&backing.texts, key);
}

uint32_t store_text(const char *text)
{
    if (!text || !*text)
        return 0;

    uint64_t key = text_key(text);

    HOLD(LOCK(TEXTS));
    uint32_t index = (uint32_t)map_get(&backing.texts, key);
    if (index)
        return index;

    size_t length = strnlen(text, TEXT_LIMIT - 1);
    uint32_t rows = (uint32_t)(length / sizeof(struct ledger_text)) + 1;
    index = reserve_rows(TABLE_TEXT, rows);
    if (index) {
        memcpy(text_row(index), text, length);
        PUBLISH(store.header->counts[TABLE_TEXT], index + rows);
        map_put(&backing.texts, key, index);
    }
    return index;
}

void store_note_gap(unsigned gap)
{
    if (!(LOAD(store.header->process.gaps) & 1U << gap))
        __atomic_fetch_or(&store.header->process.gaps, 1U << gap, __ATOMIC_RELAXED);
}

bool store_is_valid(void)
{
    for (enum ledger_table table = 0; table < TABLE_COUNT; table++) {
        uint32_t count = store_count(table);

        if (count == 1 && !ledger_starts_with_rows(table))
            continue;
        if (!count || count > ledger_shapes[table].limit || !store.chunks[table][ledger_chunk_of(count - 1)])
            return false;
    }
    return true;
}

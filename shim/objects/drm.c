#include "objects/drm.h"

#include "account/timeline.h"
#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"
#include "ledger/store.h"

#include <fcntl.h>
#include <stdlib.h>

enum {
    SAMPLE_INTERVAL_NANOS = 250000000,
    URGENT_INTERVAL_NANOS = 1000000,
    LINE_LIMIT = 128,
    READING_LIMIT = 256
};

struct client {
    const char *keys[LINE_LIMIT], *values[LINE_LIMIT];
    size_t count;
    uint64_t id;
};

static struct lock lock;
static struct {
    struct map highest; /* of each client's counters, plus one */
    struct map sampled; /* the sample in which each client was last read */
    uint64_t resident[READING_LIMIT];
    uint64_t samples, sampled_at;
    bool absent;
} drm;

void drm_start(void)
{
    memset(&drm, 0, sizeof drm);
}

void drm_begin_sample(void)
{
    drm.samples++;
    memset(drm.resident, 0, sizeof drm.resident);
}

static const char *value_of(const struct client *client, const char *prefix, const char *name)
{
    for (size_t i = 0; i < client->count; i++)
        if (text_starts_with(client->keys[i], prefix) && strcmp(client->keys[i] + strlen(prefix), name) == 0)
            return client->values[i];
    return "";
}

static uint64_t number_of(const struct client *client, const char *prefix, const char *name)
{
    return strtoull(value_of(client, prefix, name), NULL, 10);
}

static uint32_t reading_for(const struct client *client, const char *name, bool engine)
{
    struct ledger_reading wanted = {store_text(value_of(client, "drm-pdev", "")),
                                    store_text(value_of(client, "drm-driver", "")), store_text(name), engine};

    for (uint32_t i = 1; i < store_count(TABLE_READING); i++)
        if (memcmp(reading_row(i), &wanted, offsetof(struct ledger_reading, value)) == 0)
            return i;
    return store_has_room(TABLE_READING) ? store_add(TABLE_READING, &wanted) : 0;
}

/* A counter may step back for a while, so only a new highest value counts. `from_zero` says
 * whether all of its first value does. */
static uint64_t rise_of(uint64_t key, uint64_t value, bool from_zero)
{
    uint64_t stored = map_get(&drm.highest, key);
    uint64_t before = stored ? stored - 1 : from_zero ? 0 : value;

    map_put(&drm.highest, key, max_u64(before, value) + 1);
    return minus_or_zero(value, before);
}

static void read_engine(const struct client *client, const char *name, bool in_cycles, uint64_t now)
{
    uint32_t row = reading_for(client, name, true);
    uint64_t engines = max_u64(1, number_of(client, "drm-engine-capacity-", name));

    if (!row)
        return;
    reading_row(row)->value +=
        rise_of(hash_text(client->id, name),
                number_of(client, in_cycles ? "drm-cycles-" : "drm-engine-", name), !in_cycles);
    /* The total is the GPU's own clock, the same for every client. */
    if (in_cycles)
        reading_row(row)->capacity +=
            engines * rise_of(row, number_of(client, "drm-total-cycles-", name), false);
    else
        reading_row(row)->capacity = engines * now;
}

static void read_region(const struct client *client, const char *name, const char *size)
{
    uint32_t row = reading_for(client, name, false);
    uint64_t bytes;

    if (row && text_to_size(size, &bytes)) {
        drm.resident[row] += bytes;
        reading_row(row)->value = max_u64(reading_row(row)->value, drm.resident[row]);
    }
}

static const char *after(const char *key, const char *prefix)
{
    return text_starts_with(key, prefix) ? key + strlen(prefix) : NULL;
}

static void read_line(const struct client *client, const char *key, const char *value, uint64_t now)
{
    const char *name;

    if ((name = after(key, "drm-engine-")) && !after(name, "capacity-"))
        read_engine(client, name, false, now);
    else if ((name = after(key, "drm-total-cycles-")) && !*value_of(client, "drm-engine-", name))
        read_engine(client, name, true, now);
    else if ((name = after(key, "drm-resident-")) ||
             ((name = after(key, "drm-memory-")) && !*value_of(client, "drm-resident-", name)))
        read_region(client, name, value);
}

void drm_read(char *text, uint64_t now)
{
    static struct client client;

    client.count = 0;
    for (char *line; (line = strsep(&text, "\n")) && client.count < LINE_LIMIT;) {
        client.keys[client.count] = strsep(&line, ":");
        if (line)
            client.values[client.count++] = line + strspn(line, " \t");
    }

    /* A duplicated descriptor repeats its client. */
    client.id =
        hash_text(hash_text(1, value_of(&client, "drm-pdev", "")), value_of(&client, "drm-client-id", ""));
    if (!*value_of(&client, "drm-driver", "") || map_get(&drm.sampled, client.id) == drm.samples)
        return;
    map_put(&drm.sampled, client.id, drm.samples);
    for (size_t i = 0; i < client.count; i++)
        read_line(&client, client.keys[i], client.values[i], now);
}

static void read_descriptor(int fd, void *now)
{
    static char text[8192];
    char path[40];
    char target[sizeof "/dev/dri/"] = "";

    TEXT_SET(path, "/proc/self/fd/%d", fd);
    SYS(readlinkat, AT_FDCWD, path, target, sizeof target - 1);
    if (strcmp(target, "/dev/dri/") == 0 && TEXT_SET(path, "/proc/self/fdinfo/%d", fd) &&
        sys_read_file(path, text, sizeof text) > 0)
        drm_read(text, *(uint64_t *)now);
}

static void sample_if_due(uint64_t now, uint64_t interval)
{
    if (now - drm.sampled_at < interval)
        return;
    drm.sampled_at = now;
    STORE(drm.absent, !sys_exists("/dev/dri"));
    drm_begin_sample();
    if (!drm.absent)
        sys_each_number("/proc/self/fd", read_descriptor, &now);
}

void drm_sample(bool urgent)
{
    if (LOAD(drm.absent) || store_count(TABLE_DEVICE) == 1 || !lock_try(&lock))
        return;
    sample_if_due(timeline_now(), urgent ? URGENT_INTERVAL_NANOS : SAMPLE_INTERVAL_NANOS);
    lock_release(&lock);
}

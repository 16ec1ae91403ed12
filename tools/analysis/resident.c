#include "analysis/resident.h"

enum { WORTH_ADVICE = 32 << 20 };

static const struct {
    const char *key, *name, *description;
} texts[PARTS] = {
    [PART_HEAP_LIVE] = {"heap_live_bytes", "live heap", "in the program's heap blocks"},
    [PART_HEAP_FREE] = {"heap_free_bytes", "free heap", "freed but kept by the allocator"},
    [PART_MAPPED] = {"mapped_bytes", "mapped", "in the program's own mappings"},
    [PART_SHARED] = {"shared_bytes", "shared", "shared memory"},
    [PART_FILE] = {"file_bytes", "files", "code, static data and mapped files"},
    [PART_STACK] = {"stack_bytes", "stacks", "on the threads' stacks"},
    [PART_DRIVER] = {"driver_bytes", "drivers", "a driver's, with any software device's memory"},
    [PART_PROFILER] = {"profiler_bytes", "memprof", "memprof's own"},
    [PART_UNEXPLAINED] = {"unexplained_bytes", "unexplained",
                          "unexplained: mapped by system calls that bypass libc, say"},
};

const char *part_key(unsigned part)
{
    return texts[part].key;
}

const char *part_name(unsigned part)
{
    return texts[part].name;
}

const char *part_description(unsigned part)
{
    return texts[part].description;
}

static unsigned largest_of(const int64_t bytes[PARTS])
{
    unsigned largest = 0;

    for (unsigned part = 1; part < PARTS; part++)
        largest = bytes[part] > bytes[largest] ? part : largest;
    return largest;
}

const char *parts_text(const struct parts *parts)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    struct parts left = *parts;

    for (unsigned part; left.bytes[part = largest_of(left.bytes)] > parts->rss / 100; left.bytes[part] = 0)
        g_ptr_array_add(words, (void *)text_printf("%s %s", part_name(part), size_text(left.bytes[part])));
    return text_joined(words, ", ");
}

/* PARTS if most of it is live data, or there is too little to matter. What memprof adds counts for neither.
 */
static unsigned largest_idle_part(struct parts parts)
{
    int64_t own = parts.rss - parts.bytes[PART_PROFILER];
    int64_t live = parts.bytes[PART_HEAP_LIVE] + parts.bytes[PART_MAPPED] + parts.bytes[PART_SHARED];

    parts.bytes[PART_HEAP_LIVE] = parts.bytes[PART_MAPPED] = parts.bytes[PART_SHARED] =
        parts.bytes[PART_PROFILER] = 0;

    unsigned part = largest_of(parts.bytes);

    return live < own / 2 && parts.bytes[part] >= WORTH_ADVICE ? part : PARTS;
}

static const char *pin_text(struct holding pin, int64_t free_bytes)
{
    const struct site *site = pin.site;

    if (!site || !site->live_allocs || pin.bytes < free_bytes / 4)
        return "";
    return text_printf("; %s from %s pin%s %s",
                       counted_text(site->live_allocs,
                                    site->live_bytes / site->live_allocs < 4096 ? "small block" : "block"),
                       site_op(site), site->live_allocs == 1 ? "s" : "",
                       pin.bytes > free_bytes / 4 * 3 ? "it" : text_printf("%s of it", size_text(pin.bytes)));
}

const char *resident_advice(const struct resident *resident)
{
    unsigned at_peak = largest_idle_part(resident->at_peak);
    unsigned at_exit = largest_idle_part(resident->at_exit);
    int64_t free_bytes = resident->at_exit.bytes[PART_HEAP_FREE];

    if (at_exit == PART_HEAP_FREE && (at_peak == PARTS || at_peak == PART_HEAP_FREE))
        return text_printf("At the end, %s is %s%s.", size_text(free_bytes), part_description(at_exit),
                           pin_text(resident->pin, free_bytes));
    if (at_peak == PARTS)
        return NULL;
    return text_printf("Most of the peak is not the program's live data. The largest other part, %s, is %s.",
                       size_text(resident->at_peak.bytes[at_peak]), part_description(at_peak));
}

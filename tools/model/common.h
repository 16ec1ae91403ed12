/* What all of the tools use. */
#ifndef MEMPROF_MODEL_COMMON_H
#define MEMPROF_MODEL_COMMON_H

#include "ledger/layout.h"

#include <glib.h>

#define MEMPROF_ERROR g_quark_from_static_string("memprof")

enum { BOTH_PLACEMENTS = PLACEMENTS };

/* Sets an error, and is false. */
#define FAIL(error, ...) (g_set_error((error), MEMPROF_ERROR, 0, __VA_ARGS__), false)

/* Holds a lock until the end of the enclosing block. It guards a table that all profiles share, since one may
 * be read while another is in use. */
#define HOLD_MUTEX(mutex) \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) UNIQUE_NAME(locker) = g_mutex_locker_new(mutex)

/* Loops over the pointers in a GPtrArray. The loop must not remove any. */
#define EACH_POINTER(type, item, array)                                                               \
    for (guint item##_index = 0, item##_ended = 0; !item##_ended; item##_ended = 1)                   \
        for (type * item; item##_index < (array)->len && (item = (array)->pdata[item##_index], true); \
             item##_index++)

/* The same over pointers to the items of a GArray. */
#define EACH_ITEM(type, item, array) \
    for (type *item = (type *)(array)->data; item && item < (type *)(array)->data + (array)->len; item++)

/* Text that lasts for the life of the process. Equal texts are one pointer. */
const char *text_intern(const char *text);
const char *text_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same for bytes from a file, with whatever is not UTF-8 replaced. */
const char *text_from_bytes(const void *bytes, size_t size);

/* The texts in an array, with `between` between them. */
const char *text_joined(const GPtrArray *texts, const char *between);

/* "1.50 MiB", "-12 B". */
const char *size_text(int64_t bytes);

/* "1,234". */
const char *count_text(int64_t count);

/* "1 block", "2 blocks". */
const char *counted_text(int64_t count, const char *noun);

/* "1.50 ms". */
const char *time_text(int64_t nanos);

static inline const char *placement_text(unsigned placement)
{
    return placement == PLACEMENT_HOST ? "host" : "accelerator";
}

/* Whether `path` is `parent` or lies under it: "a/b" is within "a", and "ab" is not. */
bool path_is_within(const char *path, const char *parent);

/* Orders numbers from the largest down, for sorting. */
static inline int descending(int64_t a, int64_t b)
{
    return (a < b) - (a > b);
}

/* A damaged file can give a figure that no integer holds. */
static inline int64_t whole_number(double figure)
{
    return (int64_t)CLAMP(figure, -0x1p62, 0x1p62);
}

#endif

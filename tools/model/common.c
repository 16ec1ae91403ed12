#include "model/common.h"

#include "base/text.h"

const char *text_intern(const char *text)
{
    static GStringChunk *texts;
    static GMutex mutex;

    HOLD_MUTEX(&mutex);
    texts = texts ? texts : g_string_chunk_new(TEXT_LIMIT);
    return g_string_chunk_insert_const(texts, text);
}

const char *text_printf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return text_intern(text);
}

const char *text_from_bytes(const void *bytes, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? bytes : "", (gssize)size);
    return text_intern(text);
}

const char *text_joined(const GPtrArray *texts, const char *between)
{
    g_autoptr(GString) joined = g_string_new("");

    EACH_POINTER(const char, text, texts)
        g_string_append_printf(joined, "%s%s", text_index ? between : "", text);
    return text_intern(joined->str);
}

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

const char *size_text(int64_t bytes)
{
    return text_printf("%s%s", bytes < 0 ? "-" : "", text_of_size(magnitude(bytes)).text);
}

const char *count_text(int64_t count)
{
    if (magnitude(count) < 1000)
        return text_printf("%d", (int)count);
    return text_printf("%s,%03u", count_text(count / 1000), (unsigned)(magnitude(count) % 1000));
}

const char *counted_text(int64_t count, const char *noun)
{
    return text_printf("%s %s%s", count_text(count), noun,
                       count == 1                                                    ? ""
                       : g_str_has_suffix(noun, "s") || g_str_has_suffix(noun, "ch") ? "es"
                                                                                     : "s");
}

const char *time_text(int64_t nanos)
{
    const char *unit = magnitude(nanos) < 999500 ? "us" : magnitude(nanos) < 999500000 ? "ms" : "s";
    double scaled = (double)nanos / (*unit == 'u' ? 1e3 : *unit == 'm' ? 1e6 : 1e9);

    return text_printf("%.*f %s", ABS(scaled) < 9.995 ? 2 : ABS(scaled) < 99.95 ? 1 : 0, scaled, unit);
}

bool path_is_within(const char *path, const char *parent)
{
    return g_str_has_prefix(path, parent) && (!path[strlen(parent)] || path[strlen(parent)] == '/');
}

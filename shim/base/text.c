#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static const char units[] = "KMGTPE";

bool text_in_list(const char *text, const char *const *list)
{
    for (; *list; list++) {
        const char *name = *list;
        size_t same = 0;

        while (name[same] && name[same] == text[same])
            same++;
        if (name[same] == '*' || name[same] == text[same])
            return true;
    }
    return false;
}

bool text_append(char *buffer, size_t size, const char *format, ...)
{
    int saved_errno = errno;
    size_t used = strlen(buffer);
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(buffer + used, size - used, format, arguments);
    va_end(arguments);
    errno = saved_errno;
    return length >= 0 && (size_t)length < size - used;
}

/* Whole numbers only: the program's locale must not choose our decimal mark. */
struct size_text text_of_size(uint64_t bytes)
{
    struct size_text size;
    double scaled = (double)bytes / 1024;
    const char *unit = units;

    while (scaled >= 1023.5) {
        scaled /= 1024;
        unit++;
    }

    unsigned hundredths = (unsigned)(scaled * 100 + 0.5);
    unsigned tenths = (unsigned)(scaled * 10 + 0.5);
    if (bytes < 1024)
        TEXT_SET(size.text, "%u B", (unsigned)bytes);
    else if (hundredths < 1000)
        TEXT_SET(size.text, "%u.%02u %ciB", hundredths / 100, hundredths % 100, *unit);
    else if (tenths < 1000)
        TEXT_SET(size.text, "%u.%u %ciB", tenths / 10, tenths % 10, *unit);
    else
        TEXT_SET(size.text, "%u %ciB", (unsigned)(scaled + 0.5), *unit);
    return size;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *skip_letter(const char *text, char capital)
{
    return text + ((*text & ~0x20) == capital);
}

bool text_to_size(const char *text, uint64_t *bytes)
{
    long double value = 0;
    long double divisor = 1;

    text += strspn(text, " \t");
    if (!is_digit(text[*text == '.']))
        return false;
    for (; is_digit(*text); text++)
        value = value * 10 + (*text - '0');
    if (*text == '.')
        for (text++; is_digit(*text); text++, divisor *= 10)
            value = value * 10 + (*text - '0');

    text += strspn(text, " \t");
    const char *unit = *text > ' ' ? strchr(units, *text & ~0x20) : NULL;
    if (unit) {
        value *= (long double)(1ULL << (10 * (unit - units + 1)));
        text = skip_letter(text + 1, 'I');
    }
    text = skip_letter(text, 'B');
    value /= divisor;
    if (text[strspn(text, " \t")] || !(value < 0x1p63L))
        return false;
    *bytes = (uint64_t)value;
    return true;
}

uint64_t text_key(const char *text)
{
    size_t length = strlen(text);
    uint64_t key = length;
    uint64_t word;

    for (; length >= sizeof word; length -= sizeof word, text += sizeof word) {
        memcpy(&word, text, sizeof word);
        key = hash_mix(hash_mix(key, 0), word);
    }
    return hash_text(hash_mix(key, 0), text);
}

/* Small text helpers that neither allocate nor change errno. */
#ifndef MEMPROF_BASE_TEXT_H
#define MEMPROF_BASE_TEXT_H

#include "base/compiler.h"

#include <string.h>

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The last part of a path. */
static inline const char *text_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Whether `text` matches one of a NULL-ended list of names. A name that ends in `*` is a prefix. */
bool text_in_list(const char *text, const char *const *list);

/* Appends to the text in `buffer`. False if it had to be cut. */
bool text_append(char *buffer, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Replaces the text in an array. False if it had to be cut. */
#define TEXT_SET(array, ...) ((array)[0] = '\0', text_append((array), sizeof(array), __VA_ARGS__))

/* A size for people, such as "512 B" or "1.50 MiB". */
struct size_text {
    char text[16];
};
struct size_text text_of_size(uint64_t bytes);

/* Reads a size as people type it: 4096, 512M, 1.5 GiB, 2gb. Every unit is a power of 1024. */
bool text_to_size(const char *text, uint64_t *bytes);

/* A 64-bit hash that stands for a text. Quicker than hash_text for a long one. */
uint64_t text_key(const char *text);

#endif

/* Function names from ELF files. Nothing in a file is trusted, and nothing here allocates. */
#ifndef MEMPROF_BASE_SYMBOLS_H
#define MEMPROF_BASE_SYMBOLS_H

#include "base/compiler.h"

struct byte_span {
    const uint8_t *bytes;
    size_t size;
};

/* The GNU build id in a block of ELF notes; empty if there is none. */
struct byte_span symbols_find_build_id(struct byte_span notes);

/* `name` lives only during the call. */
typedef void symbol_visitor(uint64_t address, const char *name, void *context);

/* Visits each function of the file at `path`, unless its build id is not `build_id`. */
void symbols_each_function(const char *path, struct byte_span build_id, symbol_visitor *visit, void *context);

#endif

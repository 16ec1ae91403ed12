/* What the dynamic linker has loaded, read from memory without its locks. */
#ifndef MEMPROF_BASE_LOADED_H
#define MEMPROF_BASE_LOADED_H

#include "base/symbols.h"

#include <link.h>

struct loaded {
    const struct link_map *link;
    uintptr_t start, end;
    const uint8_t *eh_frame_header;
};

/* False for an address in no module. */
bool loaded_find(uintptr_t address, struct loaded *module);

bool loaded_same_module(const void *a, const void *b);

/* Visits every module. No other thread may be unloading one. */
void loaded_each(void (*visit)(const struct loaded *module, void *context), void *context);

struct program_headers {
    const ElfW(Phdr) * first;
    size_t count;
};
struct program_headers loaded_program_headers(const struct loaded *module);

/* Empty if the module has none. */
struct byte_span loaded_build_id(const struct loaded *module);

/* An entry of the dynamic section, as a number or as the address of a table; 0 if there is none. */
uintptr_t loaded_dynamic_value(const struct link_map *link, ElfW(Sxword) tag);
void *loaded_dynamic_table(const struct link_map *link, ElfW(Sxword) tag);

/* The module's own dynamic symbol of that name, or NULL. */
ElfW(Sym) * loaded_symbol(const struct loaded *module, const char *name);

#endif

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
typedef void module_visitor(const struct loaded *module, void *context);

/* Visits every module. No other thread may be unloading one, unless it is stopped. */
void loaded_each(module_visitor *visit, void *context);

/* The same while other threads run: it waits a little for those that are in dlclose, and holds up any more.
 * False, with nothing visited, if one stays there. `visit` must not call the linker. */
bool loaded_each_while_running(module_visitor *visit, void *context);

/* Call around each dlclose. */
void loaded_unloading_begins(void);
void loaded_unloading_ended(void);
bool loaded_is_unloading(void);

/* How many of those have ended. While it stays the same, so does the module at an address. */
uint32_t loaded_unloadings(void);

/* Call in a forked child. */
void loaded_forget_other_threads(void);

/* Whether a module lists one of these files among those that it needs. See text_in_list. */
bool loaded_needs(const struct loaded *module, const char *const *files);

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

#include "intercept/patch.h"

#include "base/loaded.h"
#include "base/next.h"
#include "base/sys.h"
#include "base/vector.h"

#include <sys/auxv.h>

struct symbol_search {
    const char *name;
    void *found;
};

static void look_in(const struct loaded *module, void *context)
{
    struct symbol_search *search = context;
    const ElfW(Sym) *symbol = search->found ? NULL : loaded_symbol(module, search->name);

    if (symbol)
        search->found = (void *)(module->link->l_addr + symbol->st_value);
}

void *library_symbol(void *library, const char *symbol)
{
    struct symbol_search search = {symbol, NULL};
    struct loaded module;

    if (!library) {
        loaded_each(look_in, &search);
        return search.found;
    }

    void *found = next_dlsym()(library, symbol);

    if (!found) {
        forget_dl_error();
    } else if (loaded_find((uintptr_t)found, &module) && *module.link->l_name) {
        dlopen(module.link->l_name, RTLD_LAZY | RTLD_NOLOAD);
    }
    return found;
}

struct patching {
    struct patches *patches;
    const struct link_map *link;
    struct program_headers headers;
    uintptr_t start, end;
};

static bool is_read_only(const struct patching *at, uintptr_t page)
{
    for (const ElfW(Phdr) *segment = at->headers.first; segment < at->headers.first + at->headers.count;
         segment++) {
        uintptr_t start = at->link->l_addr + segment->p_vaddr;

        /* The linker rounds both ends down. */
        if (segment->p_type == PT_GNU_RELRO)
            return page + getauxval(AT_PAGESZ) > start &&
                   page + getauxval(AT_PAGESZ) <= start + segment->p_memsz;
    }
    return false;
}

static void rewrite(const struct patching *at, void **slot, void *wrapper)
{
    uintptr_t size = getauxval(AT_PAGESZ);
    uintptr_t page = (uintptr_t)slot & ~(size - 1);
    bool read_only = is_read_only(at, page);

    if (read_only && SYS(mprotect, page, size, PROT_READ | PROT_WRITE) < 0)
        return;
    PUBLISH(*slot, wrapper);
    if (read_only)
        SYS(mprotect, page, size, PROT_READ);
}

static void patch_table(const struct patching *at, const ElfW(Rela) * first, size_t count, bool may_be_lazy)
{
    const ElfW(Sym) *symbols = loaded_dynamic_table(at->link, DT_SYMTAB);
    const char *names = loaded_dynamic_table(at->link, DT_STRTAB);
    const struct patches *patches = at->patches;

    for (const ElfW(Rela) *relocation = first; relocation < first + count; relocation++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
        void **slot = (void **)(at->link->l_addr + relocation->r_offset);

        if (symbol == symbols || (uintptr_t)slot % sizeof *slot || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;

        /* A call that is not bound yet will be bound in the program's own scope, if that has the function. */
        bool is_unbound = may_be_lazy && (uintptr_t)*slot - at->start < at->end - at->start;

        for (const struct patch *patch = patches->all; patch < patches->all + patches->count; patch++)
            if (patch->real && (*slot == patch->real || (is_unbound && patch->is_global)) &&
                strcmp(names + symbol->st_name, patch->symbol) == 0)
                rewrite(at, slot, patch->wrapper);
    }
}

static bool is_new(struct patches *patches, const struct link_map *link)
{
    uint64_t key = hash_text(link->l_addr, link->l_name);

    return !map_get(&patches->done, key) && map_put(&patches->done, key, true);
}

static void patch_module(struct patches *patches, const struct loaded *module, bool with_addresses)
{
    struct patching at = {patches, module->link, loaded_program_headers(module), module->start, module->end};
    /* The relative ones, which come first, name no symbol. */
    size_t relative = loaded_dynamic_value(at.link, DT_RELACOUNT);
    const ElfW(Rela) *data = loaded_dynamic_table(at.link, DT_RELA);
    const ElfW(Rela) *calls = loaded_dynamic_table(at.link, DT_JMPREL);

    if (!at.headers.count || loaded_dynamic_value(at.link, DT_FLAGS) & DF_TEXTREL)
        return;
    if (data && with_addresses)
        patch_table(&at, data + relative, loaded_dynamic_value(at.link, DT_RELASZ) / sizeof *data - relative,
                    false);
    if (calls)
        patch_table(&at, calls, loaded_dynamic_value(at.link, DT_PLTRELSZ) / sizeof *calls, true);
}

static void patch_if_new(const struct loaded *module, void *patches)
{
    if (is_new(patches, module->link))
        patch_module(patches, module, true);
}

/* dl_iterate_phdr would wait for a lock that dlsym does not need, whose holder may be waiting for our GIL.
 * What a library depends on cannot be unloaded meanwhile. */
static void patch_with_dependencies(struct patches *patches, void *library, struct vector *opened)
{
    const struct link_map *link;
    struct loaded module;

    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&link) != 0 ||
        !loaded_find((uintptr_t)link->l_ld, &module) || !is_new(patches, link))
        return;
    patch_module(patches, &module, true);
    for (const ElfW(Dyn) *entry = link->l_ld; entry->d_tag != DT_NULL; entry++) {
        const char *names = loaded_dynamic_table(link, DT_STRTAB);
        void *needed =
            entry->d_tag == DT_NEEDED ? dlopen(names + entry->d_un.d_val, RTLD_LAZY | RTLD_NOLOAD) : NULL;

        if (needed) {
            VECTOR_PUSH(opened, void *, needed);
            patch_with_dependencies(patches, needed, opened);
        }
    }
}

/* The linker looks through all modules whenever a count falls to 0, so each falls only once. */
static void patch_library(struct patches *patches, void *library)
{
    struct vector opened = {0};

    patch_with_dependencies(patches, library, &opened);
    EACH(void *, handle, &opened)
        next.dlclose(*handle);
    vector_clear(&opened);
    forget_dl_error();
}

void patches_apply(struct patches *patches, void *library)
{
    bool any = false;

    if (patches->unloadings != loaded_unloadings()) {
        patches->unloadings = loaded_unloadings();
        map_clear(&patches->done);
    }
    for (struct patch *patch = patches->all; patch < patches->all + patches->count; patch++) {
        if (!patch->real && (patch->real = library_symbol(library, patch->symbol))) {
            patch->is_global = !library;
            map_clear(&patches->done);
        }
        any |= patch->real != NULL;
    }
    if (any && !library)
        loaded_each(patch_if_new, patches);
    else if (any)
        patch_library(patches, library);
}

void patches_shorten_programs_calls(struct patches *patches)
{
    struct loaded program;

    for (struct patch *patch = patches->all; patch < patches->all + patches->count; patch++) {
        void *first = library_symbol(NULL, patch->symbol);

        patch->real = first && loaded_same_module(first, (const void *)patch_module) ? first : NULL;
        patch->is_global = true;
    }
    if (loaded_find((uintptr_t)_r_debug.r_map->l_ld, &program))
        patch_module(patches, &program, false);
}

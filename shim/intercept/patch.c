#include "intercept/patch.h"

#include "base/loaded.h"
#include "base/next.h"
#include "base/sys.h"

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
        /* The first call takes the message, and the second frees it. */
        dlerror();
        dlerror();
    } else if (loaded_find((uintptr_t)found, &module) && *module.link->l_name) {
        dlopen(module.link->l_name, RTLD_LAZY | RTLD_NOLOAD);
    }
    return found;
}

struct patching {
    struct patches *patches;
    const struct dl_phdr_info *module;
    const struct link_map *link;
};

static bool is_read_only(const struct dl_phdr_info *module, uintptr_t page)
{
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++) {
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;

        /* The linker rounds both ends down. */
        if (segment->p_type == PT_GNU_RELRO)
            return page + getauxval(AT_PAGESZ) > start &&
                   page + getauxval(AT_PAGESZ) <= start + segment->p_memsz;
    }
    return false;
}

static void rewrite(const struct dl_phdr_info *module, void **slot, void *wrapper)
{
    uintptr_t size = getauxval(AT_PAGESZ);
    uintptr_t page = (uintptr_t)slot & ~(size - 1);
    bool read_only = is_read_only(module, page);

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
        void **slot = (void **)(at->module->dlpi_addr + relocation->r_offset);

        if (symbol == symbols || (uintptr_t)slot % sizeof *slot || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;
        /* A call that is not bound yet will be bound in the program's own scope, if that has the function. */
        for (const struct patch *patch = patches->all; patch < patches->all + patches->count; patch++)
            if (patch->real && (*slot == patch->real || (may_be_lazy && patch->is_global)) &&
                strcmp(names + symbol->st_name, patch->symbol) == 0)
                rewrite(at->module, slot, patch->wrapper);
    }
}

static int patch_module(struct dl_phdr_info *module, size_t size, void *context)
{
    struct patching *at = context;
    struct loaded loaded;

    (void)size;
    /* One that is not found is still being loaded, and is left for the next call. */
    if (!module->dlpi_phnum || !loaded_find((uintptr_t)module->dlpi_phdr, &loaded))
        return 0;

    uint64_t key = hash_text(module->dlpi_addr, module->dlpi_name);

    if (map_get(&at->patches->done, key) || !map_put(&at->patches->done, key, true) ||
        loaded_dynamic_value(loaded.link, DT_FLAGS) & DF_TEXTREL)
        return 0;
    at->module = module;
    at->link = loaded.link;

    /* The relative ones, which come first, name no symbol. */
    size_t relative = loaded_dynamic_value(at->link, DT_RELACOUNT);
    const ElfW(Rela) *data = loaded_dynamic_table(at->link, DT_RELA);
    const ElfW(Rela) *calls = loaded_dynamic_table(at->link, DT_JMPREL);

    if (data)
        patch_table(at, data + relative, loaded_dynamic_value(at->link, DT_RELASZ) / sizeof *data - relative,
                    false);
    if (calls)
        patch_table(at, calls, loaded_dynamic_value(at->link, DT_PLTRELSZ) / sizeof *calls, true);
    return 0;
}

void patches_apply(struct patches *patches, void *library)
{
    bool any = false;

    for (struct patch *patch = patches->all; patch < patches->all + patches->count; patch++) {
        if (!patch->real && (patch->real = library_symbol(library, patch->symbol))) {
            patch->is_global = !library;
            map_clear(&patches->done);
        }
        any |= patch->real != NULL;
    }
    if (any)
        dl_iterate_phdr(patch_module, &(struct patching){patches});
}

#include "base/loaded.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/single_threaded.h>

#include "base/compiler.h"
#include "base/sys.h"
#include "base/text.h"

bool loaded_find(uintptr_t address, struct loaded *module)
{
    struct dl_find_object found;

    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *module = (struct loaded){found.dlfo_link_map, (uintptr_t)found.dlfo_map_start,
                              (uintptr_t)found.dlfo_map_end, found.dlfo_eh_frame};
    return true;
}

bool loaded_same_module(const void *a, const void *b)
{
    struct loaded first;
    struct loaded second;

    return loaded_find((uintptr_t)a, &first) && loaded_find((uintptr_t)b, &second) &&
           first.link == second.link;
}

enum { POLL_MICROS = 100, PATIENCE_POLLS = 2000 };

static uint32_t walkers, unloaders;

/* The linker unmaps a module before it forgets it. */
void loaded_each(module_visitor *visit, void *context)
{
    struct loaded module;

    for (const struct link_map *link = _r_debug.r_map; link; link = link->l_next)
        if (loaded_find((uintptr_t)link->l_ld, &module) &&
            (!loaded_is_unloading() || sys_readable((uintptr_t)link->l_ld)))
            visit(&module, context);
}

static void wait_for_walkers(void)
{
    for (int poll = 0; poll < PATIENCE_POLLS && __atomic_load_n(&walkers, __ATOMIC_SEQ_CST); poll++)
        sys_sleep_micros(POLL_MICROS);
}

static void count_in(uint32_t *count, int change)
{
    __atomic_add_fetch(count, change, __ATOMIC_SEQ_CST);
}

/* Walkers give way, or a thread that walks in a loop would hold up dlclose for ever. */
bool loaded_each_while_running(module_visitor *visit, void *context)
{
    for (int poll = 0; poll < PATIENCE_POLLS; poll++) {
        count_in(&walkers, 1);

        bool is_quiet = __libc_single_threaded || !__atomic_load_n(&unloaders, __ATOMIC_SEQ_CST);
        if (is_quiet)
            loaded_each(visit, context);
        count_in(&walkers, -1);
        if (is_quiet)
            return true;
        sys_sleep_micros(POLL_MICROS);
    }
    return false;
}

void loaded_unloading_begins(void)
{
    count_in(&unloaders, 1);
    wait_for_walkers();
}

static uint32_t unloadings;

uint32_t loaded_unloadings(void)
{
    return LOAD(unloadings);
}

/* A fork from a destructor has left the count at 0 already. */
void loaded_unloading_ended(void)
{
    ADD_SHARED(unloadings, 1);
    if (LOAD(unloaders))
        count_in(&unloaders, -1);
}

bool loaded_is_unloading(void)
{
    return ACQUIRE(unloaders) != 0;
}

void loaded_forget_other_threads(void)
{
    walkers = unloaders = 0;
}

bool loaded_needs(const struct loaded *module, const char *const *files)
{
    const char *names = loaded_dynamic_table(module->link, DT_STRTAB);

    for (const ElfW(Dyn) *entry = module->link->l_ld; names && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && text_in_list(text_file_name(names + entry->d_un.d_val), files))
            return true;
    return false;
}

struct program_headers loaded_program_headers(const struct loaded *module)
{
    const ElfW(Ehdr) *header = (const void *)module->start;

    /* The program's segments need not be adjacent, and then `start` is that of one of them. */
    if (module->link == _r_debug.r_map)
        return (struct program_headers){(const void *)getauxval(AT_PHDR), getauxval(AT_PHNUM)};
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_phoff >= module->end - module->start)
        return (struct program_headers){0};
    return (struct program_headers){(const void *)(module->start + header->e_phoff), header->e_phnum};
}

struct byte_span loaded_build_id(const struct loaded *module)
{
    struct program_headers headers = loaded_program_headers(module);
    struct byte_span id = {(const uint8_t *)"", 0};

    for (size_t i = 0; i < headers.count && !id.size; i++)
        if (headers.first[i].p_type == PT_NOTE)
            id = symbols_find_build_id((struct byte_span){
                (const void *)(module->link->l_addr + headers.first[i].p_vaddr), headers.first[i].p_memsz});
    return id;
}

uintptr_t loaded_dynamic_value(const struct link_map *link, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = link->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The linker relocates these entries in place, except in a read-only dynamic section. */
void *loaded_dynamic_table(const struct link_map *link, ElfW(Sxword) tag)
{
    uintptr_t address = loaded_dynamic_value(link, tag);

    return (void *)(address + (address && address < link->l_addr ? link->l_addr : 0));
}

static uint32_t gnu_hash(const char *name)
{
    uint32_t hash = 5381;

    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return hash;
}

ElfW(Sym) * loaded_symbol(const struct loaded *module, const char *name)
{
    const struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
        ElfW(Addr) filter[];
    } *table = loaded_dynamic_table(module->link, DT_GNU_HASH);
    ElfW(Sym) *symbols = loaded_dynamic_table(module->link, DT_SYMTAB);
    const char *names = loaded_dynamic_table(module->link, DT_STRTAB);

    if (!table || !symbols || !names || !table->bucket_count)
        return NULL;

    const uint32_t *buckets = (const void *)(table->filter + table->filter_words);
    const uint32_t *chain = buckets + table->bucket_count;
    uint32_t hash = gnu_hash(name);

    /* The chain has each symbol's hash, which spares touching the pages of the symbols and their names. */
    for (uint32_t i = buckets[hash % table->bucket_count]; i && i >= table->first_symbol; i++) {
        if ((chain[i - table->first_symbol] | 1) == (hash | 1) && symbols[i].st_shndx != SHN_UNDEF &&
            strcmp(names + symbols[i].st_name, name) == 0)
            return &symbols[i];
        if (chain[i - table->first_symbol] & 1)
            break;
    }
    return NULL;
}

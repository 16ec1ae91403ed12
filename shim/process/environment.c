#include "process/environment.h"

#include "account/guest.h"
#include "apis/list.h"
#include "base/arena.h"
#include "base/loaded.h"
#include "base/options.h"
#include "base/sys.h"
#include "base/text.h"
#include "names/list.h"
#include "process/confinement.h"
#include "process/files.h"

#include <stdlib.h>
#include <unistd.h>

extern void *__libc_stack_end;

enum { ADDED_LIMIT = OPTION_COUNT + API_COUNT + NAME_VARIABLE_LIMIT + 2, AUXILIARY_BYTES = 1024 };

static struct {
    char library[PATH_SIZE];
    char *run, *preload, *settings[OPTION_COUNT]; /* whole NAME=VALUE entries */
} kept;

static size_t count_entries(char *const *environment)
{
    size_t count = 0;

    while (environment && environment[count])
        count++;
    return count;
}

size_t environment_room(char *const *environment)
{
    return count_entries(environment) + ADDED_LIMIT + 1;
}

static char **copy_entries(char *const *environment, char **room)
{
    size_t count = count_entries(environment);

    for (size_t i = 0; i < count; i++)
        room[i] = environment[i];
    room[count] = NULL;
    return room;
}

static void put(char **environment, char *entry)
{
    size_t name_length = entry ? strcspn(entry, "=") + 1 : 0;

    if (!entry)
        return;
    while (*environment && strncmp(*environment, entry, name_length) != 0)
        environment++;
    if (!*environment)
        environment[1] = NULL;
    *environment = entry;
}

/* NAME=first:rest, or NULL if there is no memory. */
static char *make_entry(const char *name, const char *first, const char *rest)
{
    size_t size = strlen(name) + strlen(first) + strlen(rest) + 3;
    char *entry = arena_alloc(size);

    if (entry)
        text_append(entry, size, "%s=%s%s%s", name, first, *rest ? ":" : "", rest);
    return entry;
}

static bool list_has(const char *list, const char *item)
{
    const char *found = strstr(list, item);
    return found && (found == list || found[-1] == ':') &&
           (found[strlen(item)] == ':' || !found[strlen(item)]);
}

static void prepend(char **environment, const char *name, const char *item, const char *fallback)
{
    const char *list = environment_get(environment, name);

    if (!list || !*list)
        list = fallback;
    if (!list_has(list, item))
        put(environment, make_entry(name, item, list));
}

/* A relative path would not be found by a child in another folder. */
static void make_preload_absolute(char **environment, const char *loaded_as)
{
    const char *list = environment_get(environment, "LD_PRELOAD");
    size_t length = strlen(loaded_as);

    if (list && *loaded_as != '/' && text_starts_with(list, loaded_as) && strchr(": ", list[length]) &&
        !strpbrk(kept.library, ": "))
        put(environment, make_entry("LD_PRELOAD", kept.library, list + length + (list[length] != '\0')));
}

static void keep_for_children(char *const *environment)
{
    static char identity[RUN_IDENTITY_SIZE];

    run_identity_format(&run, identity, sizeof identity);
    kept.run = make_entry(RUN_VARIABLE, run.id ? identity : RUN_OFF, "");
    kept.preload = make_entry("LD_PRELOAD", kept.library, "");
    for (int i = 0; i < OPTION_COUNT; i++) {
        const char *value = environment_get(environment, option_table[i].variable);

        kept.settings[i] = value ? make_entry(option_table[i].variable, value, "") : NULL;
    }
}

/* With no environment, none is offered. Returns the gaps. */
static uint32_t offer_layers(char **environment)
{
    uint32_t gaps = 0;

    EACH_API(api, apis) {
        const char *item = api->layer && environment ? api->layer->item(kept.library, environment) : NULL;

        if (item)
            prepend(environment, api->layer->variable, item, api->layer->usual);
        else if (api->layer)
            gaps |= api->layer->gaps_without;
    }
    return gaps;
}

static void name_shim_in(const char *variable, void *environment)
{
    const char *users = environment_get(environment, variable);

    if (!users || !*users)
        put(environment, make_entry(variable, kept.library, ""));
}

/* The kernel left the argument count at the top of the stack, then the arguments, then the environment. */
char **arguments_from_kernel(void)
{
    return (char **)__libc_stack_end + 1;
}

char **environment_from_kernel(void)
{
    return arguments_from_kernel() + *(long *)__libc_stack_end + 1;
}

/* Some programs look for it where the kernel puts it, after the list. */
static void copy_auxiliary_vector(char **environment)
{
    const ElfW(auxv_t) *from = (const void *)(environ + count_entries(environ) + 1);
    ElfW(auxv_t) *to = (void *)(environment + count_entries(environment) + 1);

    for (size_t i = 0; i < AUXILIARY_BYTES / sizeof *to - 1 && from[i].a_type != AT_NULL; i++)
        to[i] = from[i];
}

/* Not setenv: bash and others replace it with their own, which is not ready this early. */
uint32_t environment_export(void)
{
    struct loaded shim;
    char **environment = arena_alloc(environment_room(environ) * sizeof *environment + AUXILIARY_BYTES);

    if (!environment || !loaded_find((uintptr_t)&kept, &shim) || !realpath(shim.link->l_name, kept.library))
        return offer_layers(NULL);
    keep_for_children(copy_entries(environ, environment));
    put(environment, kept.run);
    make_preload_absolute(environment, shim.link->l_name);
    name_sources_each_variable(name_shim_in, (void *)environment);

    uint32_t gaps = offer_layers(environment);
    if (environ == environment_from_kernel())
        copy_auxiliary_vector(environment);
    environ = environment;
    return gaps;
}

bool environment_has_preload(char *const *environment)
{
    const char *preload = environment_get(environment, "LD_PRELOAD");

    return preload && strstr(preload, text_file_name(kept.library));
}

char *const *environment_for_child(char *const *environment, char **room, bool *watched)
{
    static char off[] = RUN_VARIABLE "=" RUN_OFF;
    const char *preload = environment_get(environment, "LD_PRELOAD");
    bool preloaded = environment_has_preload(environment);
    /* A preload of the child's own, such as a sanitizer's, is left as it is. */
    bool restores = options.follow && !(preload && *preload) && kept.preload;

    *watched = preloaded || restores || guest.driver_call;
    /* The next image would be under the same filter, and not know it. */
    if (guest.driver_call || confinement_hinders_us()) {
        put(copy_entries(environment, room), off);
        return room;
    }
    if (!kept.run || !*watched || (preloaded && environment_get(environment, RUN_VARIABLE)))
        return environment;

    copy_entries(environment, room);
    if (restores)
        put(room, kept.preload);
    if (!environment_get(room, RUN_VARIABLE))
        put(room, kept.run);
    for (int i = 0; i < OPTION_COUNT; i++)
        if (!environment_get(room, option_table[i].variable))
            put(room, kept.settings[i]);
    return room;
}

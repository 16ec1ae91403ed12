/* NVTX ranges. Each module has its own copy of NVTX, which opens the library that a variable names, and lets
 * it fill in a table of functions. If the user has named one, we answer its look-up, and call on to it. */
#include "account/enter.h"
#include "base/arena.h"
#include "base/loaded.h"
#include "base/map.h"
#include "base/next.h"
#include "base/options.h"
#include "base/text.h"
#include "names/ranges.h"
#include "names/source.h"

#include <wchar.h>

enum { TABLE_OF_CALLBACKS = 1, MODULE_CORE = 1, MODULE_DOMAINS = 5 };
enum { PUSH_DESCRIBED = 8, PUSH_TEXT, PUSH_WIDE, POP, CORE_SLOTS };
enum {
    DOMAIN_PUSH = 4,
    DOMAIN_POP,
    REGISTER_TEXT = 10,
    REGISTER_WIDE,
    CREATE_DOMAIN,
    CREATE_WIDE_DOMAIN,
    DOMAIN_SLOTS
};
enum { MESSAGE_TEXT = 1, MESSAGE_WIDE, MESSAGE_REGISTERED };

/* What NVTX answers with no tool. */
enum { DEPTH_UNKNOWN = -2 };

enum { NAME_SIZE = 256 };

struct attributes {
    uint16_t version, size;
    uint32_t others[7]; /* its category, colour and payload */
    int message_type;
    const void *message;
};

struct callbacks {
    size_t size;
    int (*get_slots)(int module, void ****slots, unsigned *count);
};

typedef const void *table_getter(uint32_t id);

/* The user's library. */
static int (*initialize_next)(table_getter *get_table);
static void *core_next[CORE_SLOTS], *domain_next[DOMAIN_SLOTS];

static struct lock lock;
static struct map texts;      /* our copies, by their key */
static struct map registered; /* the same, by the handle that the program has */

#define NEXT_OR(otherwise, slot, function, ...) \
    (LOAD(slot) ? ((__typeof__(&function))LOAD(slot))(__VA_ARGS__) : (otherwise))

struct name {
    char text[NAME_SIZE];
};

/* In UTF-8 whatever the locale, which a guest must not change. */
static struct name name_of_wide(const wchar_t *wide)
{
    struct name name = {""};
    size_t length = 0;

    for (; wide && *wide && length + 4 < NAME_SIZE; wide++) {
        uint32_t code = (uint32_t)*wide;
        int more = (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);

        name.text[length++] = (char)(more ? (0xff80 >> more) | code >> 6 * more : code);
        while (more--)
            name.text[length++] = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    return name;
}

/* With no library of the user's, the handle is our copy of the text. */
static const void *keep_text(const void *handle, const char *text)
{
    HOLD(&lock);
    char *copy = text ? map_get_pointer(&texts, text_key(text)) : NULL;

    if (!copy && (copy = arena_copy_text(text)))
        map_put(&texts, text_key(text), (uintptr_t)copy);
    handle = handle ? handle : copy;
    if (copy)
        map_put(&registered, (uintptr_t)handle, (uintptr_t)copy);
    return handle;
}

static const char *registered_text(const void *handle)
{
    HOLD(&lock);
    return map_get_pointer(&registered, (uintptr_t)handle);
}

static const void *token_of(const void *domain)
{
    return domain ? domain : &lock;
}

static void push(const void *domain, const struct attributes *range)
{
    int type = range && range->size >= sizeof *range ? range->message_type : 0;

    if (type == MESSAGE_WIDE)
        range_push(token_of(domain), name_of_wide(range->message).text);
    else
        range_push(token_of(domain), type == MESSAGE_TEXT         ? range->message
                                     : type == MESSAGE_REGISTERED ? registered_text(range->message)
                                                                  : NULL);
}

static int push_described(const struct attributes *range)
{
    push(NULL, range);
    return NEXT_OR(DEPTH_UNKNOWN, core_next[PUSH_DESCRIBED], push_described, range);
}

static int push_text(const char *text)
{
    range_push(token_of(NULL), text);
    return NEXT_OR(DEPTH_UNKNOWN, core_next[PUSH_TEXT], push_text, text);
}

static int push_wide(const wchar_t *wide)
{
    range_push(token_of(NULL), name_of_wide(wide).text);
    return NEXT_OR(DEPTH_UNKNOWN, core_next[PUSH_WIDE], push_wide, wide);
}

static int pop(void *ignored)
{
    range_pop(token_of(NULL));
    return NEXT_OR(DEPTH_UNKNOWN, core_next[POP], pop, ignored);
}

static int domain_push(const void *domain, const struct attributes *range)
{
    push(domain, range);
    return NEXT_OR(DEPTH_UNKNOWN, domain_next[DOMAIN_PUSH], domain_push, domain, range);
}

static int domain_pop(const void *domain)
{
    range_pop(token_of(domain));
    return NEXT_OR(DEPTH_UNKNOWN, domain_next[DOMAIN_POP], domain_pop, domain);
}

static const void *register_text(const void *domain, const char *text)
{
    return keep_text(NEXT_OR(NULL, domain_next[REGISTER_TEXT], register_text, domain, text), text);
}

static const void *register_wide(const void *domain, const wchar_t *wide)
{
    return keep_text(NEXT_OR(NULL, domain_next[REGISTER_WIDE], register_wide, domain, wide),
                     name_of_wide(wide).text);
}

static const void *create_domain(const char *text)
{
    return keep_text(NULL, text);
}

static const void *create_wide_domain(const wchar_t *wide)
{
    return keep_text(NULL, name_of_wide(wide).text);
}

struct module {
    int id;
    unsigned count;
    void **next;
    void *ours[DOMAIN_SLOTS];

    void ***slots;
    void *before[DOMAIN_SLOTS]; /* the user's library had its turn */
};

static void find_slots(const struct callbacks *callbacks, struct module *module)
{
    unsigned count = 0;

    if (!callbacks->get_slots(module->id, &module->slots, &count) || !module->slots)
        count = 0;
    /* The count leaves out slot 0. */
    module->count = count ? (unsigned)min_u64(module->count, count + 1) : 0;
    for (unsigned slot = 0; slot < module->count; slot++)
        module->before[slot] = module->slots[slot] ? *module->slots[slot] : NULL;
}

static void fill_slots(const struct module *module)
{
    for (unsigned slot = 0; slot < module->count; slot++) {
        if (!module->ours[slot] || !module->slots[slot])
            continue;
        if (*module->slots[slot] != module->before[slot] && *module->slots[slot] != module->ours[slot])
            STORE(module->next[slot], *module->slots[slot]);
        *module->slots[slot] = module->ours[slot];
    }
}

EXPORT int InitializeInjectionNvtx2(table_getter *get_table);
int InitializeInjectionNvtx2(table_getter *get_table)
{
    const struct callbacks *callbacks = get_table(TABLE_OF_CALLBACKS);
    int (*users)(table_getter *) = ACQUIRE(initialize_next);
    struct module core = {
        MODULE_CORE,
        CORE_SLOTS,
        core_next,
        {[PUSH_DESCRIBED] = push_described, [PUSH_TEXT] = push_text, [PUSH_WIDE] = push_wide, [POP] = pop}};
    struct module domains = {MODULE_DOMAINS,
                             DOMAIN_SLOTS,
                             domain_next,
                             {[DOMAIN_PUSH] = domain_push,
                              [DOMAIN_POP] = domain_pop,
                              [REGISTER_TEXT] = register_text,
                              [REGISTER_WIDE] = register_wide}};

    if (!callbacks || callbacks->size < sizeof *callbacks)
        return users ? users(get_table) : 0;
    find_slots(callbacks, &core);
    find_slots(callbacks, &domains);
    /* A library that declines has filled in nothing that NVTX would have kept. */
    if (users && !users(get_table))
        return 0;
    /* Its functions must be given only handles that it has made. */
    if (!users) {
        domains.ours[CREATE_DOMAIN] = create_domain;
        domains.ours[CREATE_WIDE_DOMAIN] = create_wide_domain;
    }
    fill_slots(&core);
    fill_slots(&domains);
    return 1;
}

static void *answer(void *library, const char *symbol, bool *hidden)
{
    void *users = library != RTLD_DEFAULT && strcmp(symbol, "InitializeInjectionNvtx2") == 0
                      ? next_dlsym()(library, symbol)
                      : NULL;

    (void)hidden;
    if (!users || loaded_same_module(users, &next) ||
        (LOAD(initialize_next) && (void *)LOAD(initialize_next) != users))
        return NULL;
    PUBLISH(initialize_next, (int (*)(table_getter *))users);
    return (void *)InitializeInjectionNvtx2;
}

const struct name_source nvtx_source = {&options.frameworks, .answer = answer,
                                        .variable = "NVTX_INJECTION64_PATH"};

/* Allocates inside ranges, and prints what the calls answer. It has just enough of NVTX's own start-up.
 * With AS_TOOL it is instead a user's injection library, and with AS_ROCTX that library. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { CORE = 1, DOMAINS = 5, SLOTS = 16 };
enum { PUSH_DESCRIBED = 8, PUSH_TEXT, PUSH_WIDE, POP };
enum { DOMAIN_PUSH = 4, DOMAIN_POP, REGISTER_TEXT = 10, CREATE_DOMAIN = 12 };

typedef intptr_t call(const void *, const void *);

struct callbacks {
    size_t size;
    int (*get_slots)(int module, call ****slots, unsigned *count);
};

#if defined(AS_ROCTX)
static int depth;

int roctxRangePushA(const char *name)
{
    return depth++;
}

int roctxRangePop(void)
{
    return --depth;
}
#elif defined(AS_TOOL)
static intptr_t pushed(const void *text, const void *unused)
{
    return printf("the tool saw %s\n", (const char *)text);
}

int InitializeInjectionNvtx2(const struct callbacks *(*get_table)(uint32_t))
{
    call ***slots;

    get_table(1)->get_slots(CORE, &slots, &(unsigned){0});
    *slots[PUSH_TEXT] = pushed;
    return 1;
}
#else
int roctxRangePushA(const char *name);
int roctxRangePop(void);

struct attributes {
    uint16_t version, size;
    uint32_t others[7]; /* its category, colour and payload */
    int type;
    const void *message;
};

static call *functions[DOMAINS + 1][SLOTS];
static call **slots_of[DOMAINS + 1][SLOTS];

static int get_slots(int module, call ****slots, unsigned *count)
{
    for (int slot = 1; slot < SLOTS; slot++)
        slots_of[module][slot] = &functions[module][slot];
    *slots = slots_of[module];
    *count = SLOTS - 1;
    return 1;
}

static const struct callbacks *get_table(uint32_t id)
{
    static const struct callbacks callbacks = {sizeof callbacks, get_slots};

    return id == 1 ? &callbacks : NULL;
}

static intptr_t nvtx(int module, int slot, const void *first, const void *second)
{
    return functions[module][slot] ? functions[module][slot](first, second) : module == CORE ? -2 : 0;
}

static void allocate(size_t size)
{
    void *volatile block = malloc(size);

    free(block);
}

int main(void)
{
    const char *path = getenv("NVTX_INJECTION64_PATH");

    puts("started");
    if (path)
        ((int (*)(void *))dlsym(dlopen(path, RTLD_LAZY), "InitializeInjectionNvtx2"))(get_table);

    const void *domain = (void *)nvtx(DOMAINS, CREATE_DOMAIN, "library", NULL);
    const void *text = (void *)nvtx(DOMAINS, REGISTER_TEXT, domain, "registered");

    printf("%d\n", (int)nvtx(CORE, PUSH_TEXT, "outer", NULL));
    allocate(1000);
    nvtx(CORE, PUSH_WIDE, L"gr\u00f6\u00dfe \u20ac", NULL);
    allocate(2000);
    nvtx(CORE, POP, NULL, NULL);
    nvtx(DOMAINS, DOMAIN_PUSH, domain, &(struct attributes){3, 48, .type = 3, text});
    nvtx(CORE, PUSH_DESCRIBED, &(struct attributes){3, 48, .type = 1, "described"}, NULL);
    allocate(3000);
    nvtx(CORE, POP, NULL, NULL);
    nvtx(DOMAINS, DOMAIN_POP, domain, NULL);
    printf("%d\n", roctxRangePushA("roctx"));
    allocate(4000);
    printf("%d\n", roctxRangePop());
    nvtx(CORE, POP, NULL, NULL);
    nvtx(CORE, POP, NULL, NULL);
    allocate(5000);
    return 0;
}
#endif

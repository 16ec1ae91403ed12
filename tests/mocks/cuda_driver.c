/* A libcuda.so.1 with two devices: see gpu_core.h. It knows a kernel's parameters if its module is PTX.
 * GPU_MOCK_VERSION is the driver's version, and GPU_MOCK_HIDES_NODES makes it refuse to list a graph. */
#include "gpu_core.h"

#include <dlfcn.h>
#include <sys/mman.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201, NOT_FOUND = 500, NOT_SUPPORTED = 801, CONTEXT_DEPTH = 16 };
enum { IN_HOST = 1, IN_ARRAY = 3 };

struct context {
    int device, retains;
};

struct side {
    size_t x, y;
    int type;
    char *host, *device, *array;
    size_t pitch;
};

struct side_3d {
    size_t origin[4];
    int type;
    const char *host, *device, *array;
    size_t layout[3];
};

struct module {
    char *text;
    struct kernel *kernels;
};

static struct context primaries[DEVICE_COUNT] = {{0}, {1}};
static __thread struct context *contexts[CONTEXT_DEPTH];
static __thread int depth;
static struct stream *joined;

#define CURRENT contexts[depth]
#define ON_THREAD(stream) ((stream) ? (stream) : (void *)2)

static int version(void)
{
    const char *wanted = getenv("GPU_MOCK_VERSION");

    return wanted ? atoi(wanted) : 13020;
}

static int give(int *answer, int value)
{
    *answer = value;
    return 0;
}

static int point(void *answer, const void *value)
{
    *(const void **)answer = value;
    return 0;
}

static int make_current(struct context *context)
{
    CURRENT = context;
    current_device = context ? context->device : 0;
    return 0;
}

static int create_context(struct context **made, int device)
{
    make((void **)made, sizeof **made);
    (*made)->device = device;
    depth++;
    return make_current(*made);
}

static int pop_context(struct context **old)
{
    if (old)
        *old = CURRENT;
    depth -= depth > 0;
    return make_current(CURRENT);
}

static int destroy_context(struct context *context)
{
    free_owned(context);
    if (CURRENT == context)
        pop_context(NULL);
    return unmake(context);
}

static int release_primary(int device, bool is_reset)
{
    LOCKED;
    if (is_reset || --primaries[device].retains == 0)
        free_owned(&primaries[device]);
    return 0;
}

static int attribute(int which)
{
    switch (which) {
    case 1: /* threads in a block, and its sides */
    case 2:
    case 3:
        return 1024;
    case 8: /* shared and constant memory */
    case 9:
    case 97:
        return 65536;
    case 10: /* a warp */
        return 32;
    case 14: /* the alignment of textures */
        return 512;
    case 16: /* multiprocessors */
        return 2;
    case 75: /* the capability, 8.0 */
        return 8;
    case 17: /* a watchdog, integrated, the compute mode, and the capability's minor number */
    case 18:
    case 20:
    case 76:
        return 0;
    default:
        return 1;
    }
}

static int allocate_here(void **made, size_t size, enum kind kind)
{
    return !CURRENT ? INVALID_CONTEXT : size ? allocate(made, size, kind, CURRENT) : INVALID_VALUE;
}

static char *address_of(const struct side *side)
{
    return (side->type == IN_HOST    ? side->host
            : side->type == IN_ARRAY ? side->array
                                     : side->device) +
           side->y * side->pitch + side->x;
}

static int copy_2d(const struct side sides[2])
{
    const size_t *extent = (const size_t *)&sides[2];

    note_copy(address_of(&sides[1]), address_of(&sides[0]), extent[0] * extent[1]);
    for (size_t row = 0; row < extent[1]; row++)
        memmove(address_of(&sides[1]) + row * sides[1].pitch, address_of(&sides[0]) + row * sides[0].pitch,
                extent[0]);
    return 0;
}

static int load(struct module **made, const char *code)
{
    make((void **)made, sizeof **made);
    (*made)->text = strdup(code);
    return 0;
}

static int unload(struct module *module)
{
    free(module->text);
    return unmake(module);
}

/* From such as ".param .u64 a, .param .align 8 .b8 b[24])". */
static void read_parameters(struct kernel *kernel, const char *list)
{
    const char *end = strchr(list, ')');

    kernel->parameter_count = 0;
    while ((list = strstr(list + 1, ".param")) && list < end) {
        size_t length = strcspn(list, ",)");
        const char *type = list + strlen(".param");
        const char *count = memchr(list, '[', length);

        while (!(type[0] == '.' && strchr("bsuf", type[1]) && atoi(type + 2)))
            type++;
        kernel->sizes[kernel->parameter_count++] =
            (size_t)atoi(type + 2) / 8 * (count ? (size_t)atoi(count + 1) : 1);
    }
}

static int find_kernel(struct kernel **found, struct module *module, const char *name)
{
    LOCKED;
    char *entry = NULL;

    *found = new_kernel(name);
    (*found)->next = module->kernels;
    module->kernels = *found;
    if (asprintf(&entry, ".entry %s(", name) > 0 && strstr(module->text, entry))
        read_parameters(*found, strstr(module->text, entry));
    return unmake(entry);
}

static int parameter(const struct kernel *kernel, size_t index, size_t *offset, size_t *size)
{
    if (version() < 12040 || kernel->parameter_count < 0)
        return NOT_SUPPORTED;
    if (index >= (size_t)kernel->parameter_count)
        return INVALID_VALUE;
    *offset = 8 * index;
    *size = kernel->sizes[index];
    return 0;
}

static int describe_copy(const struct node *node, struct side_3d sides[2])
{
    sides[0] = (struct side_3d){.type = 4, .device = node->from};
    sides[1] = (struct side_3d){.type = 4, .device = node->to};
    memcpy(&sides[2], (size_t[]){node->size, 1, 1}, 3 * sizeof(size_t));
    return 0;
}

static const char *suffix_of(const char *name, int wanted)
{
    static const struct {
        const char *name, *suffix;
        int since;
    } forms[] = {{"cuCtxCreate", "_v4", 12050},      {"cuCtxCreate", "_v3", 11040},
                 {"cuCtxSynchronize", "_v2", 13000}, {"cuCtxSynchronize", "", 0},
                 {"cuCtxGetDevice", "_v2", 13000},   {"cuCtxGetDevice", "", 0},
                 {"cuGetProcAddress", "_v2", 12000}, {"cuGetProcAddress", "", 0},
                 {"cuMemAlloc", "_v9", 14000}};

    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        if (strcmp(forms[i].name, name) == 0 && wanted >= forms[i].since)
            return forms[i].suffix;
    return wanted >= 3020 ? "_v2" : "";
}

/* By glibc's own dlsym, so that the answers are ours whatever is preloaded. */
static int look_up(const char *name, void **function, int wanted, uint64_t flags, int *status)
{
    void *(*find)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    void *self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const char *twins[] = {"_ptsz", "_ptds", ""};
    char symbol[128];

    *function = NULL;
    for (int i = 0; i < 6 && !*function; i++) {
        snprintf(symbol, sizeof symbol, "%s%s%s", name, i < 3 ? suffix_of(name, wanted) : "",
                 flags & 2 ? twins[i % 3] : "");
        *function = find(self, symbol);
    }
    return status ? give(status, !*function) : *function ? 0 : NOT_FOUND;
}

#define API(name, parameters, answer) \
    int name parameters;              \
    int name parameters               \
    {                                 \
        return answer;                \
    }
#define NO_EFFECT(name) API(name, (void), 0)
#define REFUSED(name) API(name, (void), NOT_SUPPORTED)
#include "cuda_driver.def"

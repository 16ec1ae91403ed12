/* What the mock drivers of CUDA, HIP and Level Zero share. They back memory with the host's and run no
 * kernel. Each writes what it really did to the file GPU_MOCK_LOG, one line for each:
 *
 *   alloc ADDRESS KIND BYTES    free ADDRESS    launch NAME    copy DIRECTION BYTES    misuse TEXT */
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)
#define DEVICE_BYTES (4096 * MIB)
#define DRIVERS_OWN_BYTES (100 * MIB)
#define POOL_GRAIN (32 * MIB)

enum { DEVICE_COUNT = 2, LAUNCH_MICROS = 1000, PARAMETER_LIMIT = 64 };
enum kind { DEVICE, POOLED, PHYSICAL, ARRAY, PINNED };
enum node_type { KERNEL_NODE, COPY_NODE, FILL_NODE, ALLOCATION_NODE = 10, FREE_NODE };

struct block {
    char *start;
    size_t size;
    enum kind kind;
    int device, references;
    const void *owner;
    struct block *next;
};

struct kernel {
    char *name;
    int parameter_count; /* -1 if unknown */
    size_t sizes[PARAMETER_LIMIT];
    struct kernel *next;
};

struct node {
    enum node_type type;
    struct kernel *kernel;
    void *parameters[PARAMETER_LIMIT];
    char *to;
    const char *from;
    size_t size;
    struct node *next;
};

struct graph {
    struct node *first, *last;
};

struct stream {
    struct graph *capture;
};

struct event {
    uint64_t micros;
    struct graph *capture;
};

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct block *blocks;
static size_t in_use[DEVICE_COUNT], pooled, most_pooled;
static uint64_t queued_micros, finished_micros; /* work is done only once somebody has waited for it */
static int open_captures;
static uint64_t a_global; /* stands for every variable of every module */
static __thread int current_device;
static __thread struct stream threads_stream;

static inline void unlock(const int *unused)
{
    (void)unused;
    pthread_mutex_unlock(&lock);
}

#define LOCKED __attribute__((cleanup(unlock), unused)) const int locked = pthread_mutex_lock(&lock)

__attribute__((format(printf, 1, 2))) static inline void note(const char *format, ...)
{
    LOCKED;
    FILE *log = getenv("GPU_MOCK_LOG") ? fopen(getenv("GPU_MOCK_LOG"), "ae") : NULL;
    va_list arguments;

    if (!log)
        return;
    va_start(arguments, format);
    vfprintf(log, format, arguments);
    va_end(arguments);
    fputc('\n', log);
    fclose(log);
}

/* A real driver would refuse the call, and break the capture. */
static inline void unsafe_in_capture(const char *call)
{
    if (open_captures)
        note("misuse %s during a capture", call);
}

static inline struct block *block_at(const void *address)
{
    LOCKED;
    struct block *block = blocks;

    while (block && (size_t)((const char *)address - block->start) >= block->size)
        block = block->next;
    return block;
}

static inline char *add_block(char *start, size_t size, enum kind kind, const void *owner)
{
    LOCKED;
    struct block *block = malloc(sizeof *block);

    *block = (struct block){start, size, kind, current_device, 1, owner, blocks};
    blocks = block;
    in_use[current_device] += kind == PINNED ? 0 : size;
    pooled += kind == POOLED ? size : 0;
    most_pooled = pooled > most_pooled ? pooled : most_pooled;
    note("alloc %p %s %zu", (void *)start, kind == PINNED ? "host" : "accelerator", size);
    return start;
}

/* NULL if there is no room. */
static inline char *new_block(size_t size, enum kind kind, const void *owner)
{
    LOCKED;
    return size > DEVICE_BYTES - DRIVERS_OWN_BYTES - in_use[current_device]
               ? NULL
               : add_block(calloc(1, size), size, kind, owner);
}

/* A graph's block has the same address at each launch. */
static inline void drop_block(struct block *block, bool keep_address)
{
    LOCKED;
    struct block **link = &blocks;

    if (--block->references)
        return;
    while (*link != block)
        link = &(*link)->next;
    *link = block->next;
    in_use[block->device] -= block->kind == PINNED ? 0 : block->size;
    pooled -= block->kind == POOLED ? block->size : 0;
    note("free %p", (void *)block->start);
    if (!keep_address)
        free(block->start);
    free(block);
}

/* False if no block of one of those kinds starts there. */
static inline bool free_block(const void *address, unsigned kinds)
{
    LOCKED;
    struct block *block = block_at(address);

    if (!block || block->start != address || !(kinds >> block->kind & 1))
        return false;
    drop_block(block, false);
    return true;
}

static inline void free_owned(const void *owner)
{
    LOCKED;
    for (struct block *block = blocks, *next; block; block = next) {
        next = block->next;
        if (block->owner == owner)
            drop_block(block, false);
    }
}

static inline bool is_on_device(const void *address)
{
    const struct block *block = block_at(address);

    return (block && block->kind != PINNED) || address == &a_global;
}

static inline void note_copy(const void *to, const void *from, size_t size)
{
    if (is_on_device(to) || is_on_device(from))
        note("copy %s %zu",
             !is_on_device(from) ? "to_device"
             : is_on_device(to)  ? "within_device"
                                 : "from_device",
             size);
}

static inline void run_node(const struct node *node)
{
    LOCKED;
    if ((node->type == ALLOCATION_NODE || node->type == FREE_NODE) && block_at(node->to))
        drop_block(block_at(node->to), true);
    if (node->type == ALLOCATION_NODE)
        add_block(node->to, node->size, DEVICE, NULL);
    if (node->type == COPY_NODE) {
        note_copy(node->to, node->from, node->size);
        memmove(node->to, node->from, node->size);
    }
    if (node->type == KERNEL_NODE) {
        note("launch %s", node->kernel->name);
        queued_micros += LAUNCH_MICROS;
    }
}

static inline struct stream *stream_of(void *handle)
{
    return (uintptr_t)handle == 2 ? &threads_stream : (uintptr_t)handle > 2 ? handle : NULL;
}

static inline struct graph *capture_of(void *stream)
{
    return stream_of(stream) ? stream_of(stream)->capture : NULL;
}

static inline struct node *add_node(struct graph *graph, struct node node)
{
    LOCKED;
    struct node *added = malloc(sizeof node);

    *added = node;
    added->next = NULL;
    *(graph->last ? &graph->last->next : &graph->first) = added;
    return graph->last = added;
}

static inline struct node kernel_node(struct kernel *kernel, void **parameters)
{
    struct node node = {KERNEL_NODE, kernel};

    for (int i = 0; parameters && i < kernel->parameter_count; i++)
        node.parameters[i] = memcpy(malloc(kernel->sizes[i]), parameters[i], kernel->sizes[i]);
    return node;
}

static inline int submit(void *stream, struct node node)
{
    if (capture_of(stream))
        add_node(capture_of(stream), node);
    else
        run_node(&node);
    return 0;
}

static inline int launch(void *stream, struct kernel *kernel, void **parameters)
{
    return submit(stream, kernel_node(kernel, capture_of(stream) ? parameters : NULL));
}

static inline int copy_on(void *stream, void *to, const void *from, size_t size)
{
    return submit(stream, (struct node){COPY_NODE, .to = to, .from = from, .size = size});
}

static inline int wait_for_all(void)
{
    LOCKED;
    finished_micros = queued_micros;
    return 0;
}

static inline int make(void **made, size_t size)
{
    *made = calloc(1, size);
    return 0;
}

static inline int unmake(void *made)
{
    free(made);
    return 0;
}

static inline int allocate(void **made, size_t size, enum kind kind, const void *owner)
{
    *made = new_block(size, kind, owner);
    return *made ? 0 : 2;
}

static inline int allocate_in_order(void **made, size_t size, void *stream, const void *owner)
{
    if (!capture_of(stream))
        return allocate(made, size, POOLED, owner);
    *made = calloc(1, size);
    return submit(stream, (struct node){ALLOCATION_NODE, .to = *made, .size = size});
}

static inline int free_in_order(void *address, void *stream)
{
    return capture_of(stream) ? submit(stream, (struct node){FREE_NODE, .to = address})
                              : !free_block(address, 1 << DEVICE | 1 << POOLED);
}

static inline int begin_capture(void *stream)
{
    LOCKED;
    open_captures++;
    return make((void **)&stream_of(stream)->capture, sizeof(struct graph));
}

static inline int end_capture(void *stream, struct graph **graph)
{
    LOCKED;
    open_captures--;
    *graph = stream_of(stream)->capture;
    stream_of(stream)->capture = NULL;
    return 0;
}

static inline int record_event(struct event *event, void *stream)
{
    LOCKED;
    *event = (struct event){queued_micros, capture_of(stream)};
    return 0;
}

/* A stream that has joined a capture leaves it when another waits for it. */
static inline int await_event(void *stream, const struct event *event, struct stream **joined)
{
    if (event->capture && !capture_of(stream))
        (*joined = stream_of(stream))->capture = event->capture;
    else if (event->capture && *joined)
        (*joined)->capture = NULL;
    return 0;
}

static inline int query_event(const struct event *event)
{
    LOCKED;
    unsafe_in_capture("a query");
    return event->micros <= finished_micros ? 0 : 600;
}

static inline int time_between(float *millis, const struct event *start, const struct event *end)
{
    *millis = (float)((int64_t)(end->micros - start->micros)) / 1000;
    return query_event(start) | query_event(end);
}

static inline int instantiate(struct graph **made, const struct graph *graph)
{
    make((void **)made, sizeof **made);
    for (const struct node *node = graph->first; node; node = node->next)
        add_node(*made, *node);
    return 0;
}

static inline int launch_graph(const struct graph *graph, void *stream)
{
    for (const struct node *node = graph->first; node; node = node->next)
        submit(stream, *node);
    return 0;
}

/* No order is promised, so they come last first. */
static inline int list_nodes(const struct graph *graph, struct node **nodes, size_t *count)
{
    size_t total = 0;

    for (struct node *node = graph->first; node; node = node->next)
        total++;
    *count = total;
    for (struct node *node = graph->first; nodes && node; node = node->next)
        nodes[--total] = node;
    return 0;
}

static inline int list_edges(const struct graph *graph, struct node **from, struct node **to, size_t *count)
{
    *count = 0;
    for (struct node *node = graph->first; node && node->next; node = node->next, ++*count) {
        if (from) {
            from[*count] = node;
            to[*count] = node->next;
        }
    }
    return 0;
}

static inline int memory_info(size_t *unused, size_t *total)
{
    LOCKED;
    unsafe_in_capture("a reading of memory");
    *total = DEVICE_BYTES;
    *unused = DEVICE_BYTES - DRIVERS_OWN_BYTES - in_use[current_device];
    return 0;
}

static inline int pool_attribute(int attribute, uint64_t *value)
{
    LOCKED;
    *value =
        attribute == 5 || attribute == 6 ? (most_pooled + POOL_GRAIN - 1) / POOL_GRAIN * POOL_GRAIN : pooled;
    return 0;
}

/* The first is at the address of the discrete GPU in the mocks of OpenCL and Vulkan. */
static inline int pci_address(char *text, int size, int device)
{
    snprintf(text, (size_t)size, "0000:%02X:00.0", 1 + 10 * device);
    return 0;
}

static inline int uuid_of(uint8_t *uuid, int device)
{
    memset(uuid, 0x51 + device, 16);
    return 0;
}

static inline struct kernel *new_kernel(const char *name)
{
    struct kernel *kernel = calloc(1, sizeof *kernel);

    *kernel = (struct kernel){strdup(name), -1};
    return kernel;
}

/* Its mappings each hold a block of physical memory. */
static struct mapping {
    char *start;
    struct block *block;
} mappings[256];

static inline int map_block(char *start, const void *memory)
{
    LOCKED;
    struct mapping *mapping = mappings;

    while (mapping->block)
        mapping++;
    *mapping = (struct mapping){start, block_at(memory)};
    mapping->block->references++;
    return 0;
}

static inline int unmap_blocks(const char *start, size_t size)
{
    LOCKED;
    for (struct mapping *mapping = mappings; mapping < mappings + 256; mapping++) {
        if (mapping->block && (size_t)(mapping->start - start) < size) {
            drop_block(mapping->block, false);
            mapping->block = NULL;
        }
    }
    return 0;
}

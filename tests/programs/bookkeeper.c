/* Allocates and frees at random, keeps its own account by the documented rules, and prints that.
 * Usage: bookkeeper SEED ALLOCATIONS_IN_A_STEP, where 0 means no steps. */
#include "testing.h"

#include <memprof.h>
#include <stdbool.h>
#include <sys/mman.h>

enum {
    ALLOCATIONS = 150000,
    SLOT_BITS = 16,
    CALLERS = 3,
    SOMETIMES_SCOPED_CALLER = 2,
    MAPPING_BYTES = 1 << 16
};
enum call { MALLOC, CALLOC, REALLOC, CALLS };

struct site {
    int caller;
    enum call call;
    long allocs, bytes, live_allocs, live_bytes, peak_bytes, at_peak_bytes;
    /* The same, unless a lifetime is too near half of a run without steps to be sure. */
    long least_persistent, most_persistent;
};

struct block {
    void *address;
    struct site *site;
    long size, born_at_count, born_in_step;
    bool scoped;
};

static struct site sites[CALLERS * CALLS];
static struct block blocks[1 << SLOT_BITS];
static long step_length, steps, count, live, peak, scoped_bytes;
static uint64_t state;

static long below(long limit)
{
    return (long)next_random(&state) % limit;
}

static void count_live(long bytes)
{
    live += bytes;
    if (live <= peak)
        return;
    peak = live;
    for (struct site *site = sites; site < sites + COUNT_OF(sites); site++)
        site->at_peak_bytes = site->live_bytes;
}

static void count_allocated(struct block *block, struct site *site, long size, bool scoped)
{
    *block = (struct block){block->address, site, size, count++, steps, scoped};
    scoped_bytes += scoped ? size : 0;
    site->allocs++;
    site->bytes += size;
    site->live_allocs++;
    site->live_bytes += size;
    site->least_persistent += size;
    site->most_persistent += size;
    if (site->live_bytes > site->peak_bytes)
        site->peak_bytes = site->live_bytes;
    count_live(size);
}

/* No block is freed in the execution of the scope that made it. */
static void count_freed(const struct block *block)
{
    struct site *site = block->site;
    long percent_of_run = (count - block->born_at_count) * 100 / ALLOCATIONS;
    bool saw_whole_step = steps - block->born_in_step >= 2;

    site->live_allocs--;
    site->live_bytes -= block->size;
    if (!block->scoped && (step_length ? !saw_whole_step : percent_of_run < 57))
        site->least_persistent -= block->size;
    if (!block->scoped && (step_length ? !saw_whole_step : percent_of_run < 49))
        site->most_persistent -= block->size;
    count_live(-block->size);
}

/* The callers' frames are alike, so only a return address further out tells their stacks apart. */
#define FUNCTION(name, value)                                               \
    static SITE void *name(const struct site *site, void *old, size_t size) \
    {                                                                       \
        (void)site, (void)old;                                              \
        return kept(value);                                                 \
    }
typedef void *allocator(const struct site *site, void *old, size_t size);

FUNCTION(call_0, malloc(size))
FUNCTION(call_1, calloc(1, size))
FUNCTION(call_2, realloc(old, size))
static allocator *const calls[CALLS] = {call_0, call_1, call_2};

FUNCTION(caller_0, calls[site->call](site, old, size))
FUNCTION(caller_1, calls[site->call](site, old, size))
FUNCTION(caller_2, calls[site->call](site, old, size))
static allocator *const callers[CALLERS] = {caller_0, caller_1, caller_2};

static void release(struct block *block)
{
    if (!block->address)
        return;
    count_freed(block);
    free(block->address);
    block->address = NULL;
}

static long random_size(void)
{
    return 1 + below(!below(500) ? 40000 : !below(8) ? 4200 : 260);
}

static SITE void replace(struct block *block, struct site *site)
{
    long size = random_size();
    bool scoped = site->caller == SOMETIMES_SCOPED_CALLER && below(2);

    if (site->call != REALLOC)
        release(block);
    else if (block->address)
        count_freed(block);
    if (scoped)
        memprof_op_begin("scope");
    block->address = callers[site->caller](site, block->address, (size_t)size);
    if (scoped)
        memprof_op_end();
    REQUIRE(block->address);
    count_allocated(block, site, size, scoped);
}

/* A mapping counts towards the peak that the heap's blocks raise. */
static void map_or_unmap(void)
{
    static void *mapping;

    if (mapping) {
        munmap(mapping, MAPPING_BYTES);
        mapping = NULL;
    } else {
        mapping = mmap(NULL, MAPPING_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    count_live(mapping ? MAPPING_BYTES : -MAPPING_BYTES);
}

/* Low slots are chosen more often, so lifetimes range from one allocation to the whole run. */
static struct block *random_block(void)
{
    return &blocks[below(2L << below(SLOT_BITS))];
}

static void run(void)
{
    while (count < ALLOCATIONS) {
        bool shrinking = count / (ALLOCATIONS / 8) % 2;

        replace(random_block(), &sites[below(COUNT_OF(sites))]);
        for (long frees = below(shrinking ? 8 : 2); frees > 0; frees--)
            release(random_block());
        if (!below(5000))
            map_or_unmap();
        if (step_length && count % step_length == 0) {
            memprof_step();
            steps++;
        }
    }
}

int main(int argc, char **argv)
{
    static char output[BUFSIZ];

    REQUIRE(argc == 3);
    arguments = argv + 1;
    state = (uint64_t)argument(0);
    step_length = argument(1);
    setvbuf(stdout, output, _IOFBF, sizeof output);
    for (int i = 0; i < (int)COUNT_OF(sites); i++)
        sites[i] = (struct site){.caller = i / CALLS, .call = i % CALLS};

    run();

    printf("%ld %ld\n", peak, scoped_bytes);
    for (const struct site *site = sites; site < sites + COUNT_OF(sites); site++)
        printf("caller_%d call_%d %ld %ld %ld %ld %ld %ld %ld %ld\n", site->caller, site->call, site->allocs,
               site->bytes, site->live_allocs, site->live_bytes, site->at_peak_bytes, site->peak_bytes,
               site->least_persistent, site->most_persistent);
    return 0;
}

/* Attributes and atomics, under short names. */
#ifndef MEMPROF_BASE_COMPILER_H
#define MEMPROF_BASE_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define COLD __attribute__((cold, noinline))
#define HOT __attribute__((hot)) /* kept together, on few cache lines */
#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
/* Inlines all that the function calls, from other files too, unless it is NOINLINE. */
#define FLATTEN __attribute__((flatten))
/* What every allocation reads must not share a line with what any thread keeps writing. */
#define CACHE_ALIGNED __attribute__((aligned(64)))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())

#ifdef __x86_64__
enum { LARGEST_PAGE = 4 << 10 };
#else
enum { LARGEST_PAGE = 64 << 10 };
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
#define UNIQUE_NAME(stem) JOIN(stem, __COUNTER__)

/* In a switch that gives the name of a constant. */
#define CASE_OF_NAME(constant) \
    case constant:             \
        return #constant

/* A list that ends in NULL, for a table's initializer. */
#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Takes the brackets off a list: UNPACK (a, b). */
#define UNPACK(...) __VA_ARGS__

/* Keeps the compiler from moving memory accesses, or making a tail call, across it. */
#define BARRIER() __asm__ volatile("" ::: "memory")

/* Starts to fetch a line, which need not be mapped. gcc would drop a function that does nothing else. */
#define PREFETCH(address)                               \
    __extension__({                                     \
        __builtin_prefetch((const void *)(address), 1); \
        __asm__ volatile("");                           \
    })

/* For counters that other threads read or add to. They order nothing. */
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define STORE(variable, value) __atomic_store_n(&(variable), (value), __ATOMIC_RELAXED)
#define ADD_SHARED(variable, amount) __atomic_add_fetch(&(variable), (amount), __ATOMIC_RELAXED)
/* For a counter with one writer: no locked instruction. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define ADD_OWN(variable, amount) __asm__("add %1, %0" : "+m"(variable) : "r"((__typeof__(variable))(amount)))
#else
#define ADD_OWN(variable, amount) STORE(variable, LOAD(variable) + (amount))
#endif

/* For handing a finished record to other threads. */
#define PUBLISH(variable, value) __atomic_store_n(&(variable), (value), __ATOMIC_RELEASE)
#define ACQUIRE(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* a - b, or 0 if b is the greater. */
static inline uint64_t minus_or_zero(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/* `unit` must be a power of two. */
static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}

/* Folds `value` into `hash`. For a given hash, different values give different results. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    uint64_t product = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
    return product << 32 | product >> 32;
}

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
    return hash_mix(hash_mix(0x243f6a8885a308d3ULL, a), b);
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = hash_mix(hash + 1, (unsigned char)*text);
    return hash;
}

#endif

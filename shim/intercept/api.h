/* The descriptor of an API. Each folder of apis/ defines one in its descriptor.c, and has one line in
 * apis/list.def. Everything else that differs between APIs follows from these. */
#ifndef MEMPROF_INTERCEPT_API_H
#define MEMPROF_INTERCEPT_API_H

#include "ledger/device_facts.h"

/* A descriptor is built into both the shim and the tools, and each lacks the other's code. */
#ifdef MEMPROF_SHIM
#define IN_SHIM(value) (value)
#define IN_TOOLS(value) NULL
#else
#define IN_SHIM(value) NULL
#define IN_TOOLS(value) (value)
#endif

struct entry_table;
struct hook_table;
struct workload;

/* How a loader is told to take the shim as a layer: by an item at the front of a variable's list. */
struct layer_offer {
    const char *variable;
    const char *usual; /* the list that the loader assumes without the variable */
    /* The item, for the shim at the path `library`; NULL if there can be none. */
    const char *(*item)(const char *library, char *const *environment);
    uint32_t gaps_without; /* the Gap bits that then apply */
};

/* Any list or function may be NULL. Lists end in NULL, and a file name that ends in `*` is a prefix. */
struct api {
    const char *name;  /* as its spaces and devices give it */
    const char *title; /* for people */

    /* Files that show that the program uses it: its loaders if memprof watches it, else its working parts. */
    const char *const *libraries;
    /* A module is one of its drivers if it is one of these files, or has one of these symbols. */
    const char *const *driver_files;
    const char *const *driver_symbols;
    const char *const *driver_suffixes; /* found anywhere in a file's name */
    bool unwatched;                     /* memprof only knows when it is there */
    unsigned first_format;              /* of the profiles in which it is watched; 0 for all */

    /* The shim's side. */
    const struct hook_table *exports; /* the functions that the shim exports and dlsym hands out */
    struct entry_table *entries; /* the same, for an API of many functions that each return an error code */
    const struct layer_offer *layer;
    /* The memory that a driver takes in these holds no block of the program's, though it may seem to. */
    const char *const *calls_that_keep_nothing;
    bool globals_keep_nothing; /* the same is true of its drivers' globals */
    uint32_t (*start)(void);   /* once the settings are read, before anything is recorded; returns Gap bits */
    void (*forked)(void);      /* in a forked child, before it records */

    /* The tools' side. */
    const char *const *settings;          /* environment variables that reorder or hide devices */
    const char *(*error_name)(int error); /* of a failed allocation; NULL for a code that it does not know */
    /* Lists its devices, in a process that has not used it. Returns NULL, or what is missing and what to
     * install. A vendor's own library is not missed. */
    const char *(*survey)(device_visitor *visit, void *context);
    const struct workload *workload; /* for `memprof devices --verify` */
};

/* Loops over a list of descriptors that ends in NULL. */
#define EACH_API(api, list) \
    for (const struct api *const *api##_at = (list), *api; (api = *api##_at); api##_at++)

#endif

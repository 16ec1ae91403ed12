/* TensorFlow's nodes, steps and arenas. The calls follow x86-64's way of returning a C++ object. */
#ifndef MEMPROF_NAMES_TENSORFLOW_TENSORFLOW_H
#define MEMPROF_NAMES_TENSORFLOW_TENSORFLOW_H

#include "intercept/patch.h"

/* libstdc++'s std::string. */
struct cxx_string {
    char *text;
    size_t length;
    char small[16];
};

/* The library's functions that we only call. */
extern struct tensorflow_api {
    void (*free_string)(struct cxx_string *string);
    void (*trace_string)(struct cxx_string *result, const void *kernel, const void *context, bool verbose);
    const char *const *(*annotation)(void); /* it starts with the name of the running op */
    const char *(*eager_op_name)(const void *op, void *status);
} tensorflow;

/* Each wraps some of its functions. */
extern struct patches tensorflow_kernels, tensorflow_steps, tensorflow_arenas;

void tensorflow_forget_arenas(void);

#endif

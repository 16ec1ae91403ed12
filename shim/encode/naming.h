/* Which function of a stack names the op of an allocation that has no scope or kernel. */
#ifndef MEMPROF_ENCODE_NAMING_H
#define MEMPROF_ENCODE_NAMING_H

#include "base/compiler.h"

/* Names that the shim gives and the tools look for. */
#define ONNX_RUNTIME_RUN "InferenceSession.run"
#define GGML_POOL "ggml tensors"
#define CACHED_OP "(cached)"

/* Whether an interpreter's frame from this file is the user's: not the standard library's or an installed
 * package's. Generated code, such as <string>, is as its caller is, and with no caller is the user's. */
bool naming_is_users(const char *file, bool caller_is_users);

/* Whether code allocates on its caller's behalf. `module` is a path and `function` a
 * mangled name; either may be empty. */
bool naming_is_plumbing(const char *module, const char *function);

/* Starts zeroed. Frames and modules are any non-zero identities. */
struct op_picker {
    uintptr_t frame; /* the choice so far; 0 for an empty stack */
    uintptr_t module;
    bool past_plumbing;
};

/* Offers the frames from the innermost outwards. Returns true once the choice is final. */
bool op_picker_offer(struct op_picker *picker, uintptr_t frame, uintptr_t module, bool named, bool plumbing);

#endif

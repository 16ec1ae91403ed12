/* Stacks, shared by all profiles and kept for the life of the process. Equal stacks are one
 * pointer, as equal texts are. */
#ifndef MEMPROF_MODEL_STACKS_H
#define MEMPROF_MODEL_STACKS_H

#include "model/common.h"

/* No text but `language` is NULL; what is unknown is empty. */
struct frame {
    const char *symbol; /* mangled */
    const char *module; /* a path */
    const char *file;
    const char *language; /* NULL for machine code; else an interpreter supplied it, and it has no module */
    uint32_t line;
    uint64_t function_start; /* in the module; the return address if that is unknown */
    uint64_t address;
    bool inlined, driver;
};

/* NULL is the empty stack. */
struct stack {
    const struct frame *frame;
    const struct stack *caller;
};

const struct frame *frame_intern(struct frame frame);
const struct stack *stack_push(const struct stack *caller, const struct frame *frame);

/* The demangled name, or module+0xSTART. */
const char *frame_function(const struct frame *frame);

/* The same without parameter lists, for tables. */
const char *frame_short_function(const struct frame *frame);

/* The same for a kernel, whose name need not be mangled. Both texts are interned. */
const char *readable_kernel_name(const char *name);

/* "file.c:12", else the module's file name. */
const char *frame_place(const struct frame *frame);

/* Adds a --skip-frames pattern. Call before any profile is read. */
void frames_skip(const char *pattern);

/* Whether it is an allocator's, the standard library's, or named by --skip-frames. */
bool frame_is_plumbing(const struct frame *frame);

/* So that a stack is the same under any allocator. The outermost frame stays. */
const struct stack *stack_without_operator_new(const struct stack *stack);

/* op_picker_offer, for each frame of a stack from the innermost, as if it were stack_without_operator_new. */
struct op_picker;
bool frame_offer(struct op_picker *picker, const struct frame *frame, bool has_caller);

/* The frame whose function names the op of an allocation with no scope or kernel; or NULL. */
const struct frame *stack_allocator(const struct stack *stack);

/* For a stack of an interpreter's frames alone: from the innermost that is the user's own, and is not named
 * by --skip-frames, outwards. NULL if there is none. */
const struct stack *stack_users_part(const struct stack *calls);

/* The first frame of that part, in a whole stack. */
const struct frame *stack_users_line(const struct stack *stack);

/* For a stack of an interpreter's frames alone: whether an import is under way inside its user's part. */
bool stack_is_importing(const struct stack *calls);

/* Whether it is machine code of the interpreter itself. */
bool frame_is_interpreters(const struct frame *frame);

/* Whether any frame is one that an interpreter supplied. */
bool stack_has_calls(const struct stack *stack);

/* For --frames. The second gives `usual` unless that was set. INT_MAX is all. */
void stacks_show_frames(int count);
int stacks_frames_shown(int usual);

/* For --native-frames. */
void stacks_stay_unfolded(void);
bool stacks_are_unfolded(void);

/* Without the interpreter's own frames, if the stack has frames that it supplied. */
const struct stack *stack_folded(const struct stack *stack);

/* Each by function and module names alone, so that it survives a rebuild. */
const struct frame *frame_by_name(const struct frame *frame);
const struct stack *stack_by_name(const struct stack *stack);

/* The stack without the addresses of the frames that have a line, so that the copies which a compiler makes
 * of one call are equal. */
const struct stack *stack_by_line(const struct stack *stack);

/* As in a sanitizer's suppressions: matches anywhere, `*` is any text, `^` and `$` anchor. */
bool pattern_matches(const char *pattern, const char *text);

#endif

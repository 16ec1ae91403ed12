/* What one frame of the calling thread says. */
#ifndef MEMPROF_NAMES_PYTHON_FRAME_FIELDS_H
#define MEMPROF_NAMES_PYTHON_FRAME_FIELDS_H

#include "names/python/codes.h"

/* In 3.14 the low bits of a reference are flags. */
INLINE const void *reference_at(const void *object, size_t offset)
{
    return (const void *)(PYTHON_FIELD(uintptr_t, object, offset) & ~(uintptr_t)3);
}

INLINE const void *code_of(const void *frame)
{
    return reference_at(frame, python_layout.frame_code);
}

INLINE const void *caller_of(const void *frame)
{
    return python_pointer_at(frame, python_layout.frame_previous);
}

/* From 3.12 the eval loop puts a frame of its own on the C stack. */
INLINE bool is_loops_own(const void *frame)
{
    enum { OWNED_BY_C = 3 };

    return python_layout.minor >= 12 && PYTHON_FIELD(char, frame, python_layout.frame_mark) >= OWNED_BY_C;
}

/* A specialized call of a class runs through a frame whose code has one string for its name and its file. */
INLINE bool runs_python_code(const void *frame)
{
    const void *code = code_of(frame);

    return !is_loops_own(frame) &&
           (python_layout.minor < 13 || python_pointer_at(code, python_layout.code_file) !=
                                            python_pointer_at(code, python_layout.code_name));
}

/* Stands for a frame's code and instruction. */
INLINE uint64_t key_of(const void *frame)
{
    /* The low half is all of 3.10's index, and enough of a later version's pointer. */
    return python_code_key(code_of(frame)) ^ PYTHON_FIELD(uint32_t, frame, python_layout.frame_instruction);
}

#endif

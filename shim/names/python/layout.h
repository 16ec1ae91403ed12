/* Where CPython keeps what we read, in each version that we know. Offsets are in bytes. */
#ifndef MEMPROF_NAMES_PYTHON_LAYOUT_H
#define MEMPROF_NAMES_PYTHON_LAYOUT_H

#include "base/compiler.h"

struct python_layout {
    int minor; /* of the version, 3.minor */
    bool free_threaded;

    uint16_t object_size;  /* of the header that every object starts with; its type is the last word */
    uint16_t thread_frame; /* the current frame; with a `loop_frame`, the current C record of the eval loop */
    uint16_t loop_previous; /* in that record */
    int16_t loop_frame;     /* -1 if the record does not have it */

    uint16_t frame_previous, frame_code, frame_instruction, frame_mark, frame_locals;
    uint16_t frame_object_size; /* of Python's own frame type, which has a frame inside it */

    uint16_t code_file, code_name, code_first_line, code_lines;
    uint16_t code_bytecode, code_version; /* 0 if there is none */
    uint16_t ascii_text, other_text;      /* in a str */
};

/* The layout of the interpreter that is in use. */
extern struct python_layout python_layout;

#define PYTHON_FIELD(type, object, offset) (*(type const *)((const char *)(object) + (offset)))

static inline const void *python_pointer_at(const void *object, size_t offset)
{
    return PYTHON_FIELD(const void *, object, offset);
}

static inline const void *python_type_of(const void *object)
{
    return python_pointer_at(object, python_layout.object_size - sizeof(void *));
}

/* The length of a str, a bytes or a tuple. */
static inline size_t python_length(const void *object)
{
    return PYTHON_FIELD(size_t, object, python_layout.object_size);
}

/* The words of a type object, counted from the end of the header. */
enum type_field { TYPE_NAME = 1, TYPE_BASIC_SIZE, TYPE_DEALLOC = 4, TYPE_MEMBERS = 28 };

static inline uintptr_t *python_type_field(const void *type, enum type_field field)
{
    return (uintptr_t *)((const char *)type + python_layout.object_size) + field;
}

/* Sets python_layout. False if the version is unknown, or the interpreter's own descriptions of its types
 * disagree with ours. The API must have been found. */
bool python_choose_layout(void);

#endif

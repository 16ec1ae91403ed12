/* Reading a code object's table of lines without the GIL. It never changes, and a frame keeps it alive. */
#ifndef MEMPROF_NAMES_PYTHON_LINES_H
#define MEMPROF_NAMES_PYTHON_LINES_H

#include "base/compiler.h"

/* How far a long table has been read. A module runs from top to bottom, so to read its table from the start
 * for each line would take the square of its length. Zeroed means none. */
struct line_cursor {
    uint64_t code_key;
    size_t bytes_read;
    long start, end; /* the bytecode of the latest entry */
    int line;
};

/* The line of the instruction that is `offset` bytes into a code object's bytecode. */
uint32_t python_line_at(struct line_cursor *cursor, const void *code, long offset);

#endif

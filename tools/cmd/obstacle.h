/* Programs that a preloaded library cannot watch. */
#ifndef MEMPROF_CMD_OBSTACLE_H
#define MEMPROF_CMD_OBSTACLE_H

/* Why the shim cannot watch a program, and what to do; NULL if it can. */
const char *obstacle_to_watching(const char *program);

/* The same, and for a script its interpreter's. What such a one starts can be watched, but not all counted.
 */
const char *obstacle_to_checking(const char *program);

#endif

/* The names that a compiler at run time gives its code in /tmp/perf-PID.map, as perf reads them. */
#ifndef MEMPROF_ENCODE_PERF_MAP_H
#define MEMPROF_ENCODE_PERF_MAP_H

#include <stdint.h>

struct encoder;

struct perf_map_path {
    char text[32];
};

struct perf_map_path perf_map_path(uint32_t pid);

/* Names the encoded locations that are in no module. */
void perf_map_name_locations(struct encoder *encoder);

#endif

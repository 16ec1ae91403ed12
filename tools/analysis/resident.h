/* The parts of RSS, in words. */
#ifndef MEMPROF_ANALYSIS_RESIDENT_H
#define MEMPROF_ANALYSIS_RESIDENT_H

#include "model/profile.h"

/* "heap_live_bytes"; "live heap"; a phrase that says what it is. */
const char *part_key(unsigned part);
const char *part_name(unsigned part);
const char *part_description(unsigned part);

/* "free heap 95.0 MiB, files 1.50 MiB": those of a hundredth and more, the largest first. */
const char *parts_text(const struct parts *parts);

/* A sentence on what most of the memory is, if that is not live data; else NULL. */
const char *resident_advice(const struct resident *resident);

#endif

/* What the readers of model/ share. Only they see protobuf's types. */
#ifndef MEMPROF_MODEL_SOURCE_H
#define MEMPROF_MODEL_SOURCE_H

#include "model/profile.h"
#include "profile.pb-c.h"

/* shortened.c: gives each column its plain form. False, with `error` set, if one would be impossibly long. */
bool profile_lengthen(Memprof__Profile *data, GError **error);

/* Gives a valid profile its Lines, from the debug information of each module whose file is
 * at hand and has the recorded build id. It changes nothing else, but appends to the strings. */
void lines_add(Memprof__Profile *data);

/* Checks everything that the rest of the tools take for granted: that each index is in range,
 * each enum known, columns equally long, and trees shallow and free of cycles. */
bool profile_validate(const Memprof__Profile *data, GError **error);

/* `data` is valid, and `strings` are its strings; both must outlive the table. NULL, with `error` set, if its
 * stacks are impossibly large. */
struct stack_table *stack_table_new(const Memprof__Profile *data, const char *const *strings, GError **error);
void stack_table_free(struct stack_table *table);

/* Fills an empty profile from the same. */
void profile_convert(struct profile *profile, const Memprof__Profile *data, const char *const *strings,
                     struct stack_table *stacks);

/* moments.c: the inventories and the resident memory, for a profile that has its sites and timeline. */
void profile_convert_moments(struct profile *profile, const Memprof__Profile *data);

/* frameworks.c: adds the ops and sites that follow from a framework's records. */
void profile_complete_frameworks(struct profile *profile);

#endif

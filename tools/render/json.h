/* The views, as JSON. Keys are a promise to scripts: add to them, and never take one away. */
#ifndef MEMPROF_RENDER_JSON_H
#define MEMPROF_RENDER_JSON_H

#include "analysis/check.h"
#include "analysis/diff.h"

#include <jansson.h>

/* For the "I" of json_pack. */
#define NUMBER(value) ((json_int_t)(value))

/* Each json_of_ function gives a new reference. A `top` limits the ops and sites. */
json_t *json_of_view(const struct summary *summary, size_t top);
json_t *json_of_check(const struct check *check);
json_t *json_of_diff(const struct diff *diff, size_t top);

/* Parts of a view. Sites need a summary `with_sites`. */
json_t *json_of_sites(const struct summary *summary, size_t top);
json_t *json_of_peaks(const struct summary *summary, size_t most_holders);
json_t *json_of_spikes(const struct summary *summary, size_t most_holders);
json_t *json_of_moments(const struct moments *moments);
json_t *json_of_pools_over_time(const struct profile *profile);
json_t *json_of_resident(const struct resident *resident);
json_t *json_of_waste(const struct summary *summary);
json_t *json_of_devices(const struct device_list *devices);
json_t *json_of_failures(const struct device_list *devices);

/* The device allocations that resources were bound into. */
json_t *json_of_blocks(const struct profile *profile);

/* The kernel's DRM figures. */
json_t *json_of_readings(const struct profile *profile);

json_t *json_of_stack(const struct stack *stack);
json_t *json_of_numbers(const uint64_t *values, size_t count);
json_t *json_of_texts(const GPtrArray *texts);
json_t *json_of_placements(int64_t host, int64_t accelerator);

/* Null for a value of 0, or a rank below 0. */
json_t *json_of_known(int64_t value);
json_t *json_of_rank(int32_t rank);

/* Sets a key for each of the columns that a row with these HAS_ bits has, to `new` minus `old`. `old` may be
 * NULL. */
void json_set_columns(json_t *object, const struct column *columns, unsigned has, const struct tally *old,
                      const struct tally *new);

/* A new, empty object, which belongs to the list. */
static inline json_t *append_object(json_t *list)
{
    json_t *object = json_object();

    json_array_append_new(list, object);
    return object;
}

/* Takes over `value`. */
static inline void set_value(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static inline void set_number(json_t *object, const char *key, int64_t value)
{
    set_value(object, key, json_integer(value));
}

static inline void set_flag(json_t *object, const char *key, bool value)
{
    set_value(object, key, json_boolean(value));
}

/* `text` is UTF-8, or NULL for null. */
static inline void set_text(json_t *object, const char *key, const char *text)
{
    set_value(object, key, text ? json_string(text) : json_null());
}

/* Prints a value, and frees it. */
void json_print(FILE *out, json_t *value);

#endif

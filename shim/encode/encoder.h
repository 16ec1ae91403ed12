/* What the parts of the encoder share. */
#ifndef MEMPROF_ENCODE_ENCODER_H
#define MEMPROF_ENCODE_ENCODER_H

#include "base/scratch.h"
#include "ledger/ledger.h"
#include "run_metadata.pb-c.h"

struct encoder {
    const struct ledger *ledger;
    uint32_t counts[TABLE_COUNT]; /* rows added after these were taken are left out */
    uint64_t allocations;         /* the length of the run, for ages */
    uint64_t live[PLACEMENTS];    /* at the end, once the sites are encoded */
    struct scratch scratch;
    Memprof__Profile profile;
    struct scratch_index strings;
    size_t string_capacity;
    uint32_t *of_text; /* for each of the ledger's, the profile's string once it has one */
};

#define READ(encoder, id, type, index)                                                     \
    ((const struct ledger_##type *)ledger_read_row((encoder)->ledger, TABLE_##id, (index), \
                                                   sizeof(struct ledger_##type)))

/* Gives a repeated field room for `count` zeroed values. */
#define MAKE_COLUMN(encoder, message, field, count) \
    ((message)->n_##field = (count),                \
     (message)->field = scratch_array(&(encoder)->scratch, (count), sizeof(__typeof__(*(message)->field))))

/* Counts the ledger's rows, and begins the profile. */
void encoder_start(struct encoder *encoder);

/* The most rows that the profile's table of sites may have. */
static inline size_t encoder_most_sites(const struct encoder *encoder)
{
    return encoder->counts[TABLE_SITE] + encoder->counts[TABLE_SINGLE] - 1;
}

/* A new message, set to its defaults. */
#define NEW_MESSAGE(encoder, name) encoder_new_message((encoder), &memprof__##name##__descriptor)
void *encoder_new_message(struct encoder *encoder, const ProtobufCMessageDescriptor *descriptor);

/* The profile's index for a string, which is copied. */
uint32_t encoder_string(struct encoder *encoder, const char *text);

/* The profile's index for one of the ledger's strings. */
uint32_t encoder_text(struct encoder *encoder, uint32_t ledger_text);

/* `index`, or 0 if that row is left out. For references in rows that are rewritten in place. */
uint32_t encoder_reference(const struct encoder *encoder, enum ledger_table table, uint32_t index);

/* A site, with all that the shim settles lazily brought up to date. */
struct settled_site {
    struct ledger_site row; /* a copy, so that the figures agree with each other while a thread runs on */
    uint64_t live_allocs, live_bytes, persistent_bytes, output_bytes;
    uint32_t index, steps_covered;
};

/* TensorFlow's view of the profile. It is begun once stacks and records are encoded. */
struct step_stats;
struct step_stats *step_stats_begin(struct encoder *encoder);
void step_stats_add(struct step_stats *stats, const struct settled_site *site);
Memprof__StepStats *step_stats_finish(struct step_stats *stats);

/* The parts, in their order. Each fills its fields of encoder->profile. */
void encode_stacks(struct encoder *encoder);
void encode_records(struct encoder *encoder);
void encode_steps(struct encoder *encoder);
void encode_sites(struct encoder *encoder, struct step_stats *stats);
void encode_timeline(struct encoder *encoder);
void encode_inventories(struct encoder *encoder);
void encode_resident(struct encoder *encoder);

#endif

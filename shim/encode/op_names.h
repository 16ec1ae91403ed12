/* The names of ops as TensorFlow's tools must see them. All texts are in the encoder's scratch memory. */
#ifndef MEMPROF_ENCODE_OP_NAMES_H
#define MEMPROF_ENCODE_OP_NAMES_H

#include "encode/encoder.h"

struct op_names {
    struct encoder *encoder;
    const Memprof__Profile *profile;
    const char **of_op, **of_location;
    const char **of_text; /* by the string that names an interpreter's function */
    uint32_t *users_call; /* by call: the innermost that is the user's, or 0 */
    uint8_t *plumbing;    /* by location: 0 not yet known, 1 no, 2 yes */
};

/* Stacks and records must have been encoded. */
struct op_names op_names_for(struct encoder *encoder);

const char *op_name_of_site(struct op_names *names, const struct ledger_site *site);

/* One of the profile's strings, with what TensorFlow would misread escaped. */
const char *op_name_escaped(const struct op_names *names, uint32_t string);

char *op_name_joined(const struct op_names *names, const char *first, const char *between,
                     const char *second);

#endif

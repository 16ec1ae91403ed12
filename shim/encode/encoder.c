#include "encode/encoder.h"

#include "base/text.h"

void *encoder_new_message(struct encoder *encoder, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = scratch_array(&encoder->scratch, 1, descriptor->sizeof_message);

    protobuf_c_message_init(descriptor, message);
    return message;
}

static uint32_t append_string(struct encoder *encoder, const char *text)
{
    Memprof__Profile *profile = &encoder->profile;
    size_t length = strnlen(text, TEXT_LIMIT - 1);

    if (profile->n_strings == encoder->string_capacity)
        profile->strings = scratch_enlarge(&encoder->scratch, profile->strings, &encoder->string_capacity,
                                           sizeof *profile->strings);
    profile->strings[profile->n_strings] =
        (ProtobufCBinaryData){length, (uint8_t *)scratch_copy_text(&encoder->scratch, text, length)};
    return (uint32_t)profile->n_strings++;
}

NOINLINE uint32_t encoder_string(struct encoder *encoder, const char *text)
{
    if (!*text)
        return 0;

    uint32_t *index = scratch_index_slot(&encoder->scratch, &encoder->strings, text_key(text) | 1);
    if (!*index)
        *index = append_string(encoder, text);
    return *index;
}

uint32_t encoder_text(struct encoder *encoder, uint32_t ledger_text)
{
    uint32_t late = 0; /* a row that is rewritten in place may have a text that was not counted */
    uint32_t *string = ledger_text < encoder->counts[TABLE_TEXT] ? &encoder->of_text[ledger_text] : &late;

    if (ledger_text && !*string)
        *string = encoder_string(encoder, ledger_read_text(encoder->ledger, ledger_text));
    return *string;
}

uint32_t encoder_reference(const struct encoder *encoder, enum ledger_table table, uint32_t index)
{
    return index < encoder->counts[table] ? index : 0;
}

void encoder_start(struct encoder *encoder)
{
    /* From the last table to the first, so that whatever a row refers to is counted too. */
    for (int table = TABLE_COUNT - 1; table >= 0; table--)
        encoder->counts[table] = (uint32_t)max_u64(1, ACQUIRE(encoder->ledger->header->counts[table]));
    encoder->of_text = SCRATCH_ARRAY(&encoder->scratch, uint32_t, encoder->counts[TABLE_TEXT]);
    encoder->profile.format = PROFILE_FORMAT;
    append_string(encoder, "");
}

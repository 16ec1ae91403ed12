/* Modules, locations with their function names, and the frame tree. */
#include "base/symbols.h"
#include "encode/encoder.h"
#include "encode/packed.h"
#include "encode/perf_map.h"

struct naming_pass {
    struct encoder *encoder;
    struct scratch_index functions; /* (module, start) to the first location in that function */
    uint32_t module;
};

static uint64_t function_key(uint32_t module, uint64_t start)
{
    return start << 16 | module;
}

static size_t leading_underscores(const char *name)
{
    return strspn(name, "_");
}

static void name_function(uint64_t address, const char *name, void *context)
{
    struct naming_pass *pass = context;
    uint32_t location = scratch_index_get(&pass->functions, function_key(pass->module, address));
    const Memprof__Profile *profile = &pass->encoder->profile;

    if (!location)
        return;

    /* Of several aliases, the public one: fopen, not _IO_fopen. */
    uint32_t *function = &profile->locations->function[location];
    if (!*function ||
        leading_underscores(name) < leading_underscores((const char *)profile->strings[*function].data))
        *function = encoder_string(pass->encoder, name);
}

static void name_locations(struct encoder *encoder)
{
    const Memprof__Profile *profile = &encoder->profile;
    Memprof__Locations *locations = profile->locations;
    struct naming_pass pass = {.encoder = encoder};
    uint32_t *first = SCRATCH_ARRAY(&encoder->scratch, uint32_t, locations->n_module);
    bool *wanted = SCRATCH_ARRAY(&encoder->scratch, bool, profile->n_modules);

    for (uint32_t i = 1; i < locations->n_module; i++) {
        if (!locations->function_start[i] || !locations->module[i] ||
            locations->module[i] >= profile->n_modules)
            continue;

        uint64_t key = function_key(locations->module[i], locations->function_start[i]);
        uint32_t *slot = scratch_index_slot(&encoder->scratch, &pass.functions, key);
        first[i] = *slot = *slot ? *slot : i;
        wanted[locations->module[i]] = true;
    }
    for (pass.module = 1; pass.module < profile->n_modules; pass.module++) {
        const Memprof__Module *module = profile->modules[pass.module];

        if (wanted[pass.module])
            symbols_each_function((const char *)profile->strings[module->path].data,
                                  (struct byte_span){module->build_id.data, module->build_id.len},
                                  name_function, &pass);
    }
    for (uint32_t i = 1; i < locations->n_module; i++)
        locations->function[i] = locations->function[first[i]];
}

static void encode_modules(struct encoder *encoder)
{
    MAKE_COLUMN(encoder, &encoder->profile, modules, encoder->counts[TABLE_MODULE]);
    for (uint32_t i = 0; i < encoder->profile.n_modules; i++) {
        const struct ledger_module *row = READ(encoder, MODULE, module, i);
        Memprof__Module *out = encoder->profile.modules[i] = NEW_MESSAGE(encoder, module);

        out->path = encoder_text(encoder, row->path);
        out->build_id = (ProtobufCBinaryData){min_u64(row->build_id_size, sizeof row->build_id),
                                              (uint8_t *)row->build_id};
        out->driver = row->driver != 0;
    }
}

static void encode_locations(struct encoder *encoder)
{
    Memprof__Locations *out = encoder->profile.locations = NEW_MESSAGE(encoder, locations);
    uint32_t count = encoder->counts[TABLE_LOCATION];

    MAKE_COLUMN(encoder, out, module, count);
    MAKE_COLUMN(encoder, out, address, count);
    MAKE_COLUMN(encoder, out, function_start, count);
    MAKE_COLUMN(encoder, out, function, count);
    for (uint32_t i = 1; i < count; i++) {
        const struct ledger_location *row = READ(encoder, LOCATION, location, i);

        out->module[i] = row->module;
        out->address[i] = row->address;
        out->function_start[i] = row->into_function ? row->address - row->into_function : 0;
    }
}

static void encode_calls(struct encoder *encoder)
{
    Memprof__Calls *out = encoder->profile.calls = NEW_MESSAGE(encoder, calls);
    uint32_t count = encoder->counts[TABLE_CALL];

    MAKE_COLUMN(encoder, out, parent, count);
    MAKE_COLUMN(encoder, out, language, count);
    MAKE_COLUMN(encoder, out, function, count);
    MAKE_COLUMN(encoder, out, file, count);
    MAKE_COLUMN(encoder, out, line, count);
    MAKE_COLUMN(encoder, out, depth, count);
    for (uint32_t i = 1; i < count; i++) {
        const struct ledger_call *row = READ(encoder, CALL, call, i);

        out->parent[i] = row->parent;
        out->language[i] = encoder_text(encoder, row->language);
        out->function[i] = encoder_text(encoder, row->function);
        out->file[i] = encoder_text(encoder, row->file);
        out->line[i] = row->line;
        out->depth[i] = row->depth;
    }
}

static void encode_frames(struct encoder *encoder)
{
    uint32_t count = encoder->counts[TABLE_FRAME];
    uint32_t location_count = encoder->counts[TABLE_LOCATION];
    struct packed *frames = packed_new(encoder, &memprof__frames__descriptor, 2, count);

    PACKED_ADD(frames, 0, 0);
    for (uint32_t i = 1; i < count; i++) {
        const struct ledger_frame *row = ledger_row_in_turn(encoder->ledger, TABLE_FRAME, i, sizeof *row);
        /* In the profile, calls are numbered on from the locations. */
        uint32_t first = location_count * (row->location / FRAME_JOINS_CALLS);

        PACKED_ADD(frames, first + row->location % FRAME_JOINS_CALLS, i - row->parent);
    }
    encoder->profile.frames = packed_finish(encoder, frames);
}

void encode_stacks(struct encoder *encoder)
{
    encode_modules(encoder);
    encode_locations(encoder);
    encode_calls(encoder);
    encode_frames(encoder);
    /* Without frames, the only locations are those of the way to exit. */
    if (encoder->counts[TABLE_FRAME] > 1) {
        name_locations(encoder);
        perf_map_name_locations(encoder);
    }
}

#include "encode/op_names.h"

#include "base/text.h"
#include "encode/naming.h"
#include "encode/tf_names.h"

enum { PATH_LIMIT = 1024, OFFSET_ROOM = 32, DEPTH_LIMIT = 1024 };

static const char *string_at(const struct op_names *names, uint32_t index)
{
    return (const char *)names->profile->strings[index].data;
}

char *op_name_joined(const struct op_names *names, const char *first, const char *between, const char *second)
{
    char *text =
        scratch_array(&names->encoder->scratch, strlen(first) + strlen(between) + strlen(second) + 1, 1);

    stpcpy(stpcpy(stpcpy(text, first), between), second);
    return text;
}

static const char *escaped(const struct op_names *names, const char *name)
{
    char *out = scratch_array(&names->encoder->scratch, 3 * strlen(name) + 1, 1);

    tf_escape_name(name, out);
    return out;
}

NOINLINE const char *op_name_escaped(const struct op_names *names, uint32_t string)
{
    return escaped(names, string_at(names, string));
}

static void name_ops(struct op_names *names)
{
    for (uint32_t i = 1; i < names->profile->n_ops; i++) {
        const Memprof__Op *op = names->profile->ops[i];
        const char *parent = op->parent < i ? names->of_op[op->parent] : NULL;
        const char *own = op->name ? op_name_escaped(names, op->name) : "(unnamed)";

        if (parent && (op->kind == OP_BORROWED || strlen(parent) > PATH_LIMIT))
            names->of_op[i] = parent;
        else
            names->of_op[i] = parent ? op_name_joined(names, parent, "/", own) : own;
    }
}

static void find_users_calls(struct op_names *names)
{
    const Memprof__Calls *calls = names->profile->calls;

    for (uint32_t i = 1; i < calls->n_parent; i++) {
        uint32_t parent = calls->parent[i] < i ? calls->parent[i] : 0;
        bool is_users =
            naming_is_users(string_at(names, calls->file[i]), names->users_call[parent] == parent);

        names->users_call[i] = is_users ? i : names->users_call[parent];
    }
}

struct op_names op_names_for(struct encoder *encoder)
{
    const Memprof__Profile *profile = &encoder->profile;
    struct scratch *scratch = &encoder->scratch;
    struct op_names names = {
        .encoder = encoder,
        .profile = profile,
        .of_op = SCRATCH_ARRAY(scratch, const char *, profile->n_ops),
        .of_location = SCRATCH_ARRAY(scratch, const char *, profile->locations->n_module),
        .of_text = SCRATCH_ARRAY(scratch, const char *, profile->n_strings),
        .users_call = SCRATCH_ARRAY(scratch, uint32_t, profile->calls->n_parent),
        .plumbing = SCRATCH_ARRAY(scratch, uint8_t, profile->locations->n_module),
    };

    name_ops(&names);
    find_users_calls(&names);
    return names;
}

static const char *module_path(const struct op_names *names, uint32_t location)
{
    uint32_t module = names->profile->locations->module[location];

    return module < names->profile->n_modules ? string_at(names, names->profile->modules[module]->path) : "";
}

static uint32_t allocating_location(struct op_names *names, uint32_t frame)
{
    const Memprof__Locations *locations = names->profile->locations;
    struct op_picker picker = {0};

    for (unsigned depth = 0; frame && depth < DEPTH_LIMIT; depth++) {
        const struct ledger_frame *row = READ(names->encoder, FRAME, frame, frame);
        uint32_t location = encoder_reference(names->encoder, TABLE_LOCATION, row->location);
        uint32_t function = locations->function[location];

        if (!names->plumbing[location])
            names->plumbing[location] =
                1 + naming_is_plumbing(module_path(names, location), string_at(names, function));
        if (op_picker_offer(&picker, location, locations->module[location], function,
                            names->plumbing[location] == 2))
            break;
        frame = row->parent;
    }
    return (uint32_t)picker.frame;
}

static NOINLINE const char *name_of_location(const struct op_names *names, uint32_t location)
{
    const Memprof__Locations *locations = names->profile->locations;
    uint64_t start = locations->function_start[location];
    char offset[OFFSET_ROOM];

    if (locations->function[location])
        return op_name_escaped(names, locations->function[location]);
    if (!locations->module[location])
        return "(unknown)";
    TEXT_SET(offset, "0x%llx", (unsigned long long)(start ? start : locations->address[location]));
    return op_name_joined(names, escaped(names, text_file_name(module_path(names, location))), "+", offset);
}

/* The call that a frame joins to its parent, or 0. */
static uint32_t call_of(const struct encoder *encoder, uint32_t frame)
{
    uint32_t location = READ(encoder, FRAME, frame, frame)->location;

    return location & FRAME_JOINS_CALLS
               ? encoder_reference(encoder, TABLE_CALL, location & ~FRAME_JOINS_CALLS)
               : 0;
}

static const char *name_of_call(struct op_names *names, uint32_t call)
{
    uint32_t function =
        names->profile->calls->function[names->users_call[call] ? names->users_call[call] : call];

    if (!names->of_text[function])
        names->of_text[function] = function ? op_name_escaped(names, function) : "(unnamed)";
    return names->of_text[function];
}

const char *op_name_of_site(struct op_names *names, const struct ledger_site *site)
{
    if (encoder_reference(names->encoder, TABLE_OP, site->op))
        return names->of_op[site->op];

    uint32_t call = call_of(names->encoder, site->stack);

    if (call)
        return name_of_call(names, call);

    uint32_t location = allocating_location(names, site->stack);

    if (!names->of_location[location])
        names->of_location[location] = name_of_location(names, location);
    return names->of_location[location];
}

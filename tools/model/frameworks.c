/* What follows from a framework's records, beyond what the file says. */
#include "model/source.h"

#include "base/text.h"
#include "encode/naming.h"

static struct site *cached_site_of(struct profile *profile, const struct space *pieces, const struct op **op)
{
    if (!*op)
        *op = PROFILE_ADD_INDEXED(profile->ops, struct op, .name = text_intern(CACHED_OP),
                                  .path = text_intern(CACHED_OP), .type = "", .kind = OP_POOL);
    return PROFILE_ADD(profile->cached, struct site, .index = profile->sites->len + profile->cached->len,
                       .space = pieces, .op = *op, .name = pieces->name);
}

static void add_held(struct site *cached, const struct site *site, int64_t sign)
{
    cached->at_peak += sign * site->at_peak;
    cached->at_device_peak += sign * site->at_device_peak;
    cached->live_bytes += sign * site->live_bytes;
}

/* Regions that were made through an API that is not watched are missing, so a difference may be negative. */
static void settle_cached(struct site *cached, const GPtrArray *pooled)
{
    EACH_POINTER(struct site, site, pooled) {
        if (site->space == cached->space) {
            add_held(cached, site, -1);
        } else if (site_is_region(site) && site->op->name == cached->space->name &&
                   site->space->placement == cached->space->placement) {
            add_held(cached, site, 1);
            cached->peak_bytes += site->peak_bytes;
        }
    }
    cached->at_peak = MAX(cached->at_peak, 0);
    cached->at_device_peak = MAX(cached->at_device_peak, 0);
    cached->live_bytes = MAX(cached->live_bytes, 0);
}

static void add_cached_sites(struct profile *profile)
{
    g_autoptr(GPtrArray) pooled = g_ptr_array_new();
    const struct op *op = NULL;

    EACH_POINTER(struct site, site, profile->sites)
        if (site_is_region(site) || site->space->role == ROLE_POOLED)
            g_ptr_array_add(pooled, site);
    EACH_POINTER(struct space, space, profile->spaces)
        if (space->role == ROLE_POOLED)
            settle_cached(cached_site_of(profile, space, &op), pooled);
}

/* From the outermost frame such as onnxruntime::MatMul<float>::Compute. NULL if there is none. */
static const char *onnx_type_in(const struct stack *stack)
{
    const char *type = NULL;

    for (; stack; stack = stack->caller) {
        const char *function = frame_short_function(stack->frame);

        if (!g_str_has_prefix(function, "onnxruntime::") || !g_str_has_suffix(function, "::Compute"))
            continue;

        g_autofree char *class =
            g_strndup(function, MIN(strcspn(function, "<"), strlen(function) - strlen("::Compute")));
        const char *colon = strrchr(class, ':');

        type = text_intern(colon ? colon + 1 : class);
    }
    return type;
}

static void name_onnx_operators(struct profile *profile)
{
    g_autoptr(GHashTable) by_path = g_hash_table_new(NULL, NULL);
    const char *run = text_intern(ONNX_RUNTIME_RUN);

    EACH_POINTER(struct site, site, profile->sites) {
        const char *type = site->op && site->op->name == run ? onnx_type_in(site_machine_stack(site)) : NULL;
        const char *path = type ? text_printf("%s/%s", site->op->path, type) : NULL;

        if (type && !g_hash_table_contains(by_path, path))
            g_hash_table_insert(by_path, (void *)path,
                                PROFILE_ADD_INDEXED(profile->ops, struct op, .parent = site->op, .name = type,
                                                    .path = path, .type = type,
                                                    .plain_path = site->op->plain_path, .by_framework = true,
                                                    .kind = OP_OPERATOR));
        if (type)
            site->op = g_hash_table_lookup(by_path, path);
    }
}

void profile_complete_frameworks(struct profile *profile)
{
    if (!profile->has_framework_ops)
        return;
    add_cached_sites(profile);
    name_onnx_operators(profile);
}

#include "model/profile.h"

#include "base/text.h"

#define OWNING_LISTS(profile)                                                                             \
    {                                                                                                     \
        &(profile)->devices, &(profile)->spaces, &(profile)->threads, &(profile)->ops, &(profile)->sites, \
            &(profile)->queues, &(profile)->work, &(profile)->failures, &(profile)->leaks,                \
            &(profile)->lifetimes, &(profile)->spans, &(profile)->readings, &(profile)->steps.rows,       \
            &(profile)->cached, &(profile)->children                                                      \
    }

struct profile *profile_new(const char *path)
{
    struct profile *profile = g_rc_box_new0(struct profile);
    GPtrArray **lists[] = OWNING_LISTS(profile);

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        *lists[i] = g_ptr_array_new_with_free_func(g_free);
    profile->path = text_intern(path);
    profile->label = text_from_bytes(path, strlen(path));
    profile->process = (struct process){.rank = -1,
                                        .ending = ENDING_EXIT,
                                        .successor = "",
                                        .unwatched_child = "",
                                        .bypassing_library = "",
                                        .unknown_allocator = "",
                                        .argv = g_ptr_array_new(),
                                        .unwatched_apis = g_ptr_array_new()};
    profile->modules = g_ptr_array_new();
    profile->growth = g_array_new(false, false, sizeof(struct growth_row));
    profile->inventories = g_ptr_array_new_with_free_func(inventory_free);
    profile->steps.setting = "";
    return profile;
}

struct profile *profile_ref(struct profile *profile)
{
    return g_rc_box_acquire(profile);
}

static void clear_profile(void *box)
{
    struct profile *profile = box;
    GPtrArray **lists[] = OWNING_LISTS(profile);

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(*lists[i]);
    g_ptr_array_unref(profile->process.argv);
    g_ptr_array_unref(profile->process.unwatched_apis);
    g_ptr_array_unref(profile->modules);
    g_free(profile->site_block);
    g_array_unref(profile->growth);
    g_ptr_array_unref(profile->inventories);
    if (profile->source)
        profile->free_source(profile->source);
}

void profile_unref(struct profile *profile)
{
    g_rc_box_release_full(profile, clear_profile);
}

void *profile_list_add(GPtrArray *list, const void *item, size_t size)
{
    g_ptr_array_add(list, g_memdup2(item, size));
    return list->pdata[list->len - 1];
}

struct inventory *inventory_new(int64_t first_nanos, int64_t nanos)
{
    struct inventory inventory = {first_nanos, nanos,
                                  .sites = g_array_new(false, false, sizeof(struct holding)),
                                  .spaces = g_array_new(false, false, sizeof(struct space_level)),
                                  .reserves = g_array_new(false, false, sizeof(struct space_level))};

    return g_memdup2(&inventory, sizeof inventory);
}

void inventory_free(void *item)
{
    struct inventory *inventory = item;

    g_array_unref(inventory->sites);
    g_array_unref(inventory->spaces);
    g_array_unref(inventory->reserves);
    g_free(inventory);
}

bool profile_is_complete(const struct profile *profile)
{
    unsigned ending = profile->process.ending;

    if (profile->from_ledger && profile_has_gap(profile, GAP_LEDGER_DETACHED))
        return false;
    return ending == ENDING_EXIT || ending == ENDING_RAW_EXIT || ending == ENDING_EXEC ||
           (ending == ENDING_EXEC_UNSEEN && !profile->process.started);
}

/* The shim looks for an API's libraries only at the end. */
bool profile_may_hide_device_calls(const struct profile *profile)
{
    return profile_has_gap(profile, GAP_DEVICE_BYPASSED) ||
           (profile_has_gap(profile, GAP_BYPASSED) && !profile_is_complete(profile));
}

bool profile_used_device_api(const struct profile *profile)
{
    EACH_POINTER(struct space, space, profile->spaces)
        if (!text_in_list(space->api, TEXTS("host", "pool")))
            return true;
    return false;
}

const char *profile_program(const struct profile *profile)
{
    const GPtrArray *argv = profile->process.argv;

    return argv->len && *(const char *)argv->pdata[0] ? text_file_name(argv->pdata[0]) : "process";
}

const char *profile_command(const struct profile *profile)
{
    return text_joined(profile->process.argv, " ");
}

unsigned space_placement(const struct space *space, bool software_is_host)
{
    return software_is_host && space->device && space->device->type == DEVICE_SOFTWARE ? PLACEMENT_HOST
                                                                                       : space->placement;
}

const char *space_device_name(const struct space *space)
{
    return space->device ? space->device->name : "";
}

const struct stack *site_stack(const struct site *site)
{
    return stack_without_operator_new(stack_resolve(site->stack));
}

const struct stack *site_source(const struct profile *profile, const struct site *site)
{
    return profile->format > 1 ? stack_by_line(site_stack(site)) : site_stack(site);
}

const struct stack *site_calls(const struct site *site)
{
    return stack_resolve_calls(site->stack);
}

const struct stack *site_machine_stack(const struct site *site)
{
    return stack_without_operator_new(stack_resolve_machine(site->stack));
}

const struct frame *site_frame(const struct site *site)
{
    const struct stack *calls = site_calls(site);

    if (!calls)
        return stack_resolve_allocator(site->stack);
    return stack_users_part(calls) ? stack_users_part(calls)->frame : calls->frame;
}

static const char *function_or_unknown(const struct frame *frame)
{
    return frame ? frame_short_function(frame) : text_intern("(unknown)");
}

const char *site_op(const struct site *site)
{
    if (site->space->role == ROLE_DRIVER)
        return site_plain_op(site);
    return site->op ? site->op->path : function_or_unknown(site_frame(site));
}

const char *site_plain_op(const struct site *site)
{
    if (site->space->role != ROLE_DRIVER)
        return site->op && site->op->plain_path ? site->op->plain_path
                                                : function_or_unknown(stack_resolve_allocator(site->stack));

    const struct stack *stack = site_machine_stack(site);

    return stack ? frame_short_function(stack->frame) : site->name;
}

#include "analysis/devices.h"

#include "base/text.h"
#include "model/apis.h"

enum { FAILURE_LIMIT = 256 };

static void free_device(void *item)
{
    struct device_row *device = item;

    g_array_unref(device->apis);
    g_array_unref(device->heaps);
    g_ptr_array_unref(device->queues);
    g_free(device);
}

static void free_failure(void *failure)
{
    g_array_unref(((struct failure *)failure)->holders);
    g_free(failure);
}

void device_list_init(struct device_list *list)
{
    *list = (struct device_list){.all = g_ptr_array_new_with_free_func(free_device),
                                 .failures = g_ptr_array_new_with_free_func(free_failure),
                                 .unwatched = g_ptr_array_new()};
}

void device_list_clear(struct device_list *list)
{
    g_ptr_array_unref(list->all);
    g_ptr_array_unref(list->failures);
    g_ptr_array_unref(list->unwatched);
}

static const struct device_api *api_entry(const struct device_row *device, const char *api)
{
    for (guint i = 0; i < device->apis->len; i++)
        if (strcmp(g_array_index(device->apis, struct device_api, i).api, api) == 0)
            return &g_array_index(device->apis, struct device_api, i);
    return NULL;
}

/* One of them may lack the domain. */
static bool is_same_address(const char *a, const char *b)
{
    return g_str_has_suffix(a, b) || g_str_has_suffix(b, a);
}

/* Nothing promises that a UUID is unique, so an address outranks it. But the tiles of a card share that, and
 * one API lists them alike but for their UUIDs. With neither, a device is only known again as the same entry
 * of the same API. */
static bool is_same_device(const struct device_row *device, const struct device_facts *facts,
                           const char *name)
{
    const struct device_api *entry = api_entry(device, facts->api);
    bool have_uuids = *device->uuid && *facts->uuid;

    if (*device->pci && *facts->pci)
        return is_same_address(device->pci, facts->pci) &&
               !(entry && entry->name == name && entry->uuid != text_intern(facts->uuid) && *entry->uuid &&
                 *facts->uuid);
    if (have_uuids)
        return strcmp(device->uuid, facts->uuid) == 0;
    return entry && entry->index == facts->index && entry->name == name;
}

static struct device_row *find_device(const struct device_list *list, const struct device_facts *facts,
                                      const char *name)
{
    struct device_row *found = NULL;

    EACH_POINTER(struct device_row, known, list->all)
        if (is_same_device(known, facts, name) &&
            (!found || (*facts->uuid && strcmp(known->uuid, facts->uuid) == 0)))
            found = known;
    return found;
}

struct device_row *device_list_place(struct device_list *list, const struct device_facts *facts)
{
    struct device_api entry = {text_intern(facts->api), text_from_bytes(facts->name, strlen(facts->name)),
                               facts->index, text_intern(facts->uuid)};
    struct device_row *device = find_device(list, facts, entry.name);
    if (!device) {
        g_ptr_array_add(list->all, device = g_new(struct device_row, 1));
        *device = (struct device_row){
            .name = entry.name,
            .uuid = "",
            .pci = "",
            .type = facts->type,
            .apis = g_array_new(false, false, sizeof entry),
            .heaps = g_array_new(false, false, sizeof *facts->heaps),
            .queues = g_ptr_array_new_with_free_func(g_free),
        };
    }
    device->uuid = *device->uuid ? device->uuid : text_from_bytes(facts->uuid, strlen(facts->uuid));
    device->pci = strlen(device->pci) >= strlen(facts->pci) ? device->pci
                                                            : text_from_bytes(facts->pci, strlen(facts->pci));
    if (!api_entry(device, facts->api))
        g_array_append_val(device->apis, entry);
    /* OpenCL knows of one heap and no budget, so another API's list is the better one. */
    if (facts->heap_count && facts->heap_count >= device->heaps->len)
        g_array_append_vals(g_array_set_size(device->heaps, 0), facts->heaps, facts->heap_count);
    return device;
}

static struct device_row *add_device(struct device_list *list, const struct profile *profile,
                                     const struct device *data)
{
    struct device_facts facts = {.api = data->api, .index = data->api_index, .type = data->type};

    TEXT_SET(facts.name, "%s", data->name);
    TEXT_SET(facts.uuid, "%s", data->uuid);
    TEXT_SET(facts.pci, "%s", data->pci);

    struct device_row *device = device_list_place(list, &facts);

    device->opened |= data->opened;
    device->peak = MAX(device->peak, data->peak);
    device->busy_nanos += data->busy_nanos;
    device->moves += data->moves;
    if (data->driver_used > device->driver_used) {
        device->driver_used = data->driver_used;
        device->live_at_driver_used = data->live_at_driver_used;
    }
    if (data->opened && profile->process.timing && device->timed_process != profile->label)
        device->wall_nanos += profile->process.wall_nanos;
    device->timed_process = data->opened ? profile->label : device->timed_process;
    for (unsigned direction = 0; direction < DIRECTIONS; direction++) {
        device->transfers[direction] += data->transfers[direction];
        device->transfer_bytes[direction] += data->transfer_bytes[direction];
    }
    return device;
}

static void add_queue(struct device_row *device, const struct queue *data)
{
    struct queue_row wanted = {.api = data->device->api, .name = data->name, .kind = data->kind};
    struct queue_row *queue = NULL;

    EACH_POINTER(struct queue_row, known, device->queues)
        queue = known->api == wanted.api && known->name == wanted.name ? known : queue;
    if (!queue)
        g_ptr_array_add(device->queues, queue = g_memdup2(&wanted, sizeof wanted));
    queue->launches += data->launches;
    queue->submits += data->submits;
    queue->presents += data->presents;
    queue->busy_nanos += data->busy_nanos;
    device->launches += data->launches;
}

struct holder holder_at(const struct site *site, int64_t bytes)
{
    return (struct holder){site_op(site), site->name, site_stack(site), bytes};
}

static void add_failure(struct device_list *list, const struct profile *profile,
                        const struct failed_calls *data)
{
    const struct space *space = data->site->space;
    struct failure *failure = g_new(struct failure, 1);
    bool of_device_api = strcmp(space->api, "host") != 0;

    *failure = (struct failure){
        .call = data->call,
        .error_name = profile->format > 1 ? api_error_name(space->api, data->error) : NULL,
        .process = profile->label,
        .device = space_device_name(space),
        .op = site_op(data->site),
        .stack = site_stack(data->site),
        .placement = space->placement,
        .of_device_api = of_device_api,
        .work_stopped = of_device_api && data->launches_before == profile->process.launches &&
                        profile_is_complete(profile),
        .error = data->error,
        .count = data->count,
        .bytes = data->bytes,
        .live_bytes = data->live_bytes,
        .capacity = space->capacity,
        .budget = data->budget,
        .holders = g_array_new(false, false, sizeof(struct holder)),
    };
    for (const struct holding *holding = data->holders; holding < data->holders + HOLDER_LIMIT; holding++)
        if (holding->site)
            g_array_append_vals(failure->holders, (struct holder[]){holder_at(holding->site, holding->bytes)},
                                1);
    g_ptr_array_add(list->failures, failure);
}

void device_list_add(struct device_list *list, const struct profile *profile)
{
    EACH_POINTER(struct device, device, profile->devices)
        list->by_index[device->index] = add_device(list, profile, device);
    EACH_POINTER(struct queue, queue, profile->queues)
        if (queue->device)
            add_queue(list->by_index[queue->device->index], queue);
    EACH_POINTER(struct failed_calls, failed, profile->failures)
        if (list->failures->len < FAILURE_LIMIT && failed->site->space->role != ROLE_DRIVER)
            add_failure(list, profile, failed);
    EACH_POINTER(const char, api, profile->process.unwatched_apis)
        if (!g_ptr_array_find(list->unwatched, api, NULL))
            g_ptr_array_add(list->unwatched, (void *)api);
    EACH_POINTER(const char, module, profile->modules)
        list->api_called |= is_watched_loader(module, profile->format);
    list->format = MAX(list->format, profile->format);
    list->api_called |= profile_used_device_api(profile);
    list->lacks_records |= profile->missed_vulkan || profile_may_hide_device_calls(profile) ||
                           (profile->process.started && profile->process.ending == ENDING_EXEC_UNSEEN);
}

const char *device_type_text(unsigned type)
{
    static const char *const texts[] = {[DEVICE_OTHER] = "other",
                                        [DEVICE_DISCRETE] = "discrete",
                                        [DEVICE_INTEGRATED] = "integrated",
                                        [DEVICE_SOFTWARE] = "software"};
    return texts[type];
}

const char *queue_kind_text(unsigned kind)
{
    static const char *const texts[] = {
        [QUEUE_COMPUTE] = "compute", [QUEUE_GRAPHICS] = "graphics", [QUEUE_TRANSFER] = "transfer"};
    return texts[kind];
}

static bool matches_in_any_case(const char *pattern, const char *text)
{
    g_autofree char *lower = g_utf8_strdown(text, -1);
    return *text && pattern_matches(pattern, lower);
}

bool device_matches(const struct device_row *device, const char *pattern)
{
    g_autofree char *lower = g_utf8_strdown(text_from_bytes(pattern, strlen(pattern)), -1);
    g_autoptr(GString) bare_uuid = g_string_new(device->uuid);
    bool matches = false;

    for (unsigned type = 0; type <= DEVICE_SOFTWARE; type++)
        if (strcmp(lower, device_type_text(type)) == 0)
            return device->type == type;
    g_string_replace(bare_uuid, "-", "", 0);
    for (guint i = 0; i < device->apis->len; i++)
        matches |= matches_in_any_case(lower, g_array_index(device->apis, struct device_api, i).name);
    /* A few digits, such as a model number, would match some UUID by chance. */
    return matches || (strchr(lower, ':') && matches_in_any_case(lower, device->pci)) ||
           (strlen(lower) >= 8 &&
            (matches_in_any_case(lower, device->uuid) || matches_in_any_case(lower, bare_uuid->str)));
}

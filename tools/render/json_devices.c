#include "render/json.h"

static void set_busy_time(json_t *entry, int64_t busy_nanos, const struct device_row *device)
{
    double utilisation = device->wall_nanos ? (double)busy_nanos / (double)device->wall_nanos : 0;

    set_number(entry, "busy_micros", busy_nanos / 1000);
    set_value(entry, "utilisation", json_real(utilisation));
}

static json_t *json_of_apis(const struct device_row *device)
{
    json_t *list = json_array();

    for (guint i = 0; i < device->apis->len; i++) {
        const struct device_api *entry = &g_array_index(device->apis, struct device_api, i);

        json_array_append_new(list, json_pack("{ss sI}", "api", entry->api, "index", NUMBER(entry->index)));
    }
    return list;
}

static json_t *json_of_heaps(const struct device_row *device)
{
    json_t *list = json_array();

    for (guint i = 0; i < device->heaps->len; i++) {
        const struct heap_facts *heap = &g_array_index(device->heaps, struct heap_facts, i);
        json_t *entry = append_object(list);

        set_number(entry, "size_bytes", (int64_t)heap->size);
        set_value(entry, "budget_bytes", json_of_known((int64_t)heap->budget));
        set_flag(entry, "device_local", heap->on_device);
    }
    return list;
}

static json_t *json_of_queues(const struct device_row *device)
{
    json_t *list = json_array();

    EACH_POINTER(struct queue_row, queue, device->queues) {
        json_t *entry = append_object(list);

        set_text(entry, "kind", queue_kind_text(queue->kind));
        set_text(entry, "api", queue->api);
        set_text(entry, "name", queue->name);
        set_number(entry, "launches", queue->launches);
        set_number(entry, "submits", queue->submits);
        set_number(entry, "presents", queue->presents);
        set_busy_time(entry, queue->busy_nanos, device);
    }
    return list;
}

static json_t *json_of_transfers(const struct device_row *device)
{
    static const char *const keys[DIRECTIONS] = {
        [UPLOAD] = "to_device", [DOWNLOAD] = "from_device", [DEVICE_COPY] = "within_device"};
    json_t *transfers = json_object();

    for (unsigned direction = 0; direction < DIRECTIONS; direction++)
        set_value(transfers, keys[direction],
                  json_pack("{sI sI}", "count", NUMBER(device->transfers[direction]), "bytes",
                            NUMBER(device->transfer_bytes[direction])));
    return transfers;
}

static json_t *json_of_device(const struct device_row *device)
{
    json_t *entry = json_object();

    set_text(entry, "name", device->name);
    set_text(entry, "uuid", *device->uuid ? device->uuid : NULL);
    set_text(entry, "pci", *device->pci ? device->pci : NULL);
    set_text(entry, "type", device_type_text(device->type));
    set_flag(entry, "software", device->type == DEVICE_SOFTWARE);
    set_value(entry, "apis", json_of_apis(device));
    set_value(entry, "heaps", json_of_heaps(device));
    set_flag(entry, "opened", device->opened);
    set_flag(entry, "used", device->launches > 0);
    set_number(entry, "launches", device->launches);
    set_number(entry, "peak_bytes", device->peak);
    if (device->driver_used) {
        set_number(entry, "driver_used_bytes", device->driver_used);
        set_number(entry, "unaccounted_bytes", device_unaccounted(device));
    }
    set_busy_time(entry, device->busy_nanos, device);
    set_value(entry, "queues", json_of_queues(device));
    set_value(entry, "transfers", json_of_transfers(device));
    return entry;
}

json_t *json_of_devices(const struct device_list *devices)
{
    json_t *list = json_array();

    EACH_POINTER(struct device_row, device, devices->all)
        json_array_append_new(list, json_of_device(device));
    return list;
}

json_t *json_of_blocks(const struct profile *profile)
{
    json_t *blocks = json_array();

    EACH_POINTER(struct lifetime, life, profile->lifetimes) {

        if (life->bound_peak)
            json_array_append_new(blocks, json_pack("{ss ss sI sI sI}", "name", life->site->name, "op",
                                                    site_op(life->site), "bytes", NUMBER(life->bytes),
                                                    "bound_bytes", NUMBER(life->bound_peak),
                                                    "largest_free_bytes", NUMBER(life->largest_free)));
    }
    return blocks;
}

json_t *json_of_readings(const struct profile *profile)
{
    json_t *readings = json_array();

    EACH_POINTER(struct reading, reading, profile->readings) {

        json_array_append_new(
            readings,
            json_pack("{ss ss ss so}", "driver", reading->driver, "pci", reading->pci,
                      reading->engine ? "engine" : "region", reading->name,
                      reading->engine ? "load" : "peak_bytes",
                      reading->engine ? json_real((double)reading->value / (double)MAX(reading->capacity, 1))
                                      : json_integer(NUMBER(reading->value))));
    }
    return readings;
}

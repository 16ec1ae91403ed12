/* The devices that a run used, and those that a machine has. */
#include "render/text.h"
#include "render/text_cells.h"

static const char *identity_of(const struct device_row *device)
{
    g_autoptr(GString) text = g_string_new(device_type_text(device->type));

    for (guint i = 0; i < device->apis->len; i++)
        g_string_append_printf(text, ", %s %u", g_array_index(device->apis, struct device_api, i).api,
                               g_array_index(device->apis, struct device_api, i).index);
    if (*device->pci)
        g_string_append_printf(text, ", PCI %s", device->pci);
    if (*device->uuid)
        g_string_append_printf(text, ", UUID %s", device->uuid);
    return text_intern(text->str);
}

static void print_queues(const struct terminal *terminal, const struct device_row *device, bool timed)
{
    struct table table = {0};

    table_column(&table, "", "queue", 0);
    table_column(&table, "", "kind", 0);
    table_column(&table, "", "launches", 0);
    table_column(&table, "", "submits", 1);
    if (timed) {
        table_column(&table, "", "busy", 0);
        table_column(&table, "", "utilisation", 0);
    }
    EACH_POINTER(struct queue_row, queue, device->queues) {
        table_cells(&table, text_printf("%s %s", queue->api, queue->name), queue_kind_text(queue->kind),
                    count_text(queue->launches), queue->submits ? count_text(queue->submits) : "-", NULL);
        if (timed)
            table_cells(&table, time_text(queue->busy_nanos),
                        percent_text(queue->busy_nanos, device->wall_nanos), NULL);
    }
    table_cells(&table, "all, overlap counted once", "", count_text(device->launches), "", NULL);
    if (timed)
        table_cells(&table, time_text(device->busy_nanos),
                    percent_text(device->busy_nanos, device->wall_nanos), NULL);
    table_print(&table, terminal);
}

static void print_readings(const struct terminal *terminal, const struct profile *profile)
{
    if (profile->readings->len)
        heading(terminal, "What the kernel says (DRM fdinfo)", NULL);
    EACH_POINTER(struct reading, reading, profile->readings) {

        say(terminal, PLAIN, 2, "%s %s: %s %s %s", reading->driver, reading->pci,
            reading->engine ? "engine" : "memory", reading->name,
            reading->engine ? text_printf("%s busy", percent_text(reading->value, reading->capacity))
                            : text_printf("peak %s", size_text(reading->value)));
    }
}

void print_kernels(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    struct table table = {0};

    heading(terminal, "Kernels and pipelines",
            summary->has_timing ? "Time is a sum." : "MEMPROF_TIMING=1 adds device time and utilisation.");
    table_column(&table, "", "name", 0);
    table_column(&table, "", "launches", 0);
    table_column(&table, "", "device time", 0);
    EACH_POINTER(struct row, kernel, summary->kernels.all)
        if (kernel_index < top)
            table_cells(&table, kernel->title, count_text(tally_of(&kernel->self, LAUNCHES)),
                        summary->has_timing ? time_text(tally_of(&kernel->self, NANOS)) : "-", NULL);
    table_print(&table, terminal);
    print_omitted(terminal, top, summary->kernels.all->len, "kernel");
}

static const char *transfers_text(const struct device_row *device, enum direction direction)
{
    if (!device->transfers[direction])
        return "nothing";
    return text_printf("%s in %s", size_text(device->transfer_bytes[direction]),
                       counted_text(device->transfers[direction], "transfer"));
}

void print_drivers_figure(const struct terminal *terminal, const struct device_row *device)
{
    if (device->driver_used)
        say(terminal, PLAIN, 2,
            "The driver saw at most %s in use on %s: %s the program's, and %s the driver's own or other "
            "processes'.",
            size_text(device->driver_used), device->name,
            size_text(device->driver_used - device_unaccounted(device)),
            size_text(device_unaccounted(device)));
}

void print_reserves(const struct terminal *terminal, const struct summary *summary)
{
    EACH_POINTER(struct space_row, space, summary->spaces.all)
        if (space->reserved)
            say(terminal, PLAIN, 2, "%s: the driver reserved at most %s, and at most %s was used.",
                space->row.title, size_text(space->reserved), size_text(space->peak));
}

void print_device_use(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    if (!summary->devices.all->len) {
        fputc('\n', terminal->out);
        say(terminal, PLAIN, 0, "The program saw no device.");
    }
    EACH_POINTER(struct device_row, device, summary->devices.all) {
        heading(terminal, device->name, identity_of(device));
        if (!device->opened) {
            say(terminal, PLAIN, 0, "Not opened.");
            continue;
        }
        say(terminal, PLAIN, 2, "Peak %s. Uploaded %s, downloaded %s, copied on the device %s.",
            size_text(device->peak), transfers_text(device, UPLOAD), transfers_text(device, DOWNLOAD),
            transfers_text(device, DEVICE_COPY));
        print_drivers_figure(terminal, device);
        print_queues(terminal, device, summary->has_timing);
    }
    if (summary->kernels.all->len)
        print_kernels(terminal, summary, top);
    print_readings(terminal, summary->main);
}

static const char *index_in(const struct device_row *device, const char *api)
{
    for (guint i = 0; i < device->apis->len; i++)
        if (g_array_index(device->apis, struct device_api, i).api == api)
            return count_text(g_array_index(device->apis, struct device_api, i).index);
    return "-";
}

static void print_heaps(const struct terminal *terminal, const struct device_row *device)
{
    heading(terminal, device->name, identity_of(device));
    for (guint i = 0; i < device->heaps->len; i++) {
        const struct heap_facts *heap = &g_array_index(device->heaps, struct heap_facts, i);

        say(terminal, PLAIN, 4, "  heap %u: %s, %s%s", i, size_text((int64_t)heap->size),
            heap->on_device ? "device-local" : "host",
            heap->budget ? text_printf(", budget %s", size_text((int64_t)heap->budget)) : "");
    }
}

void print_device_list(const struct terminal *terminal, const struct device_list *devices)
{
    g_autoptr(GPtrArray) apis = g_ptr_array_new();
    struct table table = {0};

    table_column(&table, "", "device", 0);
    table_column(&table, "", "type", 0);
    EACH_POINTER(struct device_row, device, devices->all) {
        for (guint i = 0; i < device->apis->len; i++) {
            const char *api = g_array_index(device->apis, struct device_api, i).api;

            if (!g_ptr_array_find(apis, api, NULL)) {
                g_ptr_array_add(apis, (void *)api);
                table_column(&table, api, "index", 0);
            }
        }
    }
    EACH_POINTER(struct device_row, device, devices->all) {
        table_cells(&table, device->name, device_type_text(device->type), NULL);
        EACH_POINTER(const char, api, apis)
            table_cell(&table, index_in(device, api));
    }
    table_print(&table, terminal);
    EACH_POINTER(struct device_row, device, devices->all)
        print_heaps(terminal, device);
}

#include "analysis/peak.h"
#include "analysis/waste.h"
#include "render/text.h"

enum { HOLDER_FRAMES = 4, ADVICE_FRAMES = 8 };

static const char *percent_text(int64_t part, int64_t whole)
{
    return whole ? text_printf("%.1f%%", 100.0 * (double)part / (double)whole) : "-";
}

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

    for (int i = 0; i < (timed ? 6 : 4); i++)
        table_column(&table, "",
                     (const char *[]){"queue", "kind", "launches", "submits", "busy", "utilisation"}[i],
                     i == 3);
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
    if (profile->data->n_readings)
        heading(terminal, "What the kernel says (DRM fdinfo)", NULL);
    for (size_t i = 0; i < profile->data->n_readings; i++) {
        const Memprof__Reading *reading = profile->data->readings[i];

        say(terminal, PLAIN, 2, "%s %s: %s %s %s", profile->strings[reading->driver],
            profile->strings[reading->pci], reading->engine ? "engine" : "memory",
            profile->strings[reading->name],
            reading->engine
                ? text_printf("%s busy", percent_text((int64_t)reading->value, (int64_t)reading->capacity))
                : text_printf("peak %s", size_text((int64_t)reading->value)));
    }
}

static void print_kernels(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    struct table table = {0};

    heading(terminal, "Kernels and pipelines",
            summary->has_timing ? "Time is a sum." : "MEMPROF_TIMING=1 adds device time and utilisation.");
    for (int i = 0; i < 3; i++)
        table_column(&table, "", (const char *[]){"name", "launches", "device time"}[i], 0);
    EACH_POINTER(struct row, kernel, summary->kernels.all)
        if (kernel_index < top)
            table_cells(&table, kernel->name, count_text(kernel->launches),
                        summary->has_timing ? time_text(kernel->nanos[PLACEMENT_ACCELERATOR]) : "-", NULL);
    table_print(&table, terminal);
    print_omitted(terminal, top, summary->kernels.all->len, "kernel");
}

void print_device_use(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    EACH_POINTER(struct device_row, device, summary->devices.all) {
        heading(terminal, device->name, identity_of(device));
        if (!device->opened) {
            say(terminal, PLAIN, 0, "Not opened.");
            continue;
        }
        say(terminal, PLAIN, 2,
            "Peak %s. Transfers (sums): %s to the device in %s, %s from it in %s, %s within it in %s.",
            size_text(device->peak), size_text(device->transfer_bytes[UPLOAD]),
            count_text(device->transfers[UPLOAD]), size_text(device->transfer_bytes[DOWNLOAD]),
            count_text(device->transfers[DOWNLOAD]), size_text(device->transfer_bytes[DEVICE_COPY]),
            count_text(device->transfers[DEVICE_COPY]));
        print_queues(terminal, device, summary->has_timing);
    }
    if (summary->kernels.all->len)
        print_kernels(terminal, summary, top);
    if (summary->main)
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

static void print_holders(const struct terminal *terminal, const GArray *holders, int64_t whole, size_t top,
                          int frames)
{
    int64_t rest = whole;

    for (guint i = 0; i < MIN(holders->len, top); i++) {
        const struct holder *holder = &g_array_index(holders, struct holder, i);

        rest -= holder->bytes;
        say(terminal, PLAIN, 19, "%10s %6s  %s%s", size_text(holder->bytes),
            percent_text(holder->bytes, whole), holder->op,
            *holder->name ? text_printf(" \"%s\"", holder->name) : "");
        if (frames)
            print_stack(terminal, holder->stack, frames);
    }
    if (rest)
        say(terminal, PLAIN, 19, "%10s %6s  the rest", size_text(rest), percent_text(rest, whole));
}

static void print_failure(const struct terminal *terminal, const struct failure *failure, size_t top)
{
    heading(terminal, text_printf("Failed allocation in %s: %s", failure->op, failure_text(failure)), NULL);
    if (failure->capacity)
        say(terminal, PLAIN, 2, "The heap has %s; its budget was %s.", size_text(failure->capacity),
            failure->budget ? size_text(failure->budget) : "not given by the driver");
    print_stack(terminal, failure->stack, ADVICE_FRAMES);
    say(terminal, DIM, 0, "Who held the rest:");
    print_holders(terminal, failure->holders, failure->live_bytes, top, 0);
}

void print_peaks(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    g_autoptr(GPtrArray) peaks = peaks_of(summary);

    EACH_POINTER(struct failure, failure, summary->devices.failures)
        if (failure_index < top)
            print_failure(terminal, failure, top);
    EACH_POINTER(struct peak, peak, peaks) {
        heading(terminal,
                text_printf("Peak on %s: %s%s", peak->placement == PLACEMENT_HOST ? "the host" : peak->name,
                            size_text(peak->bytes),
                            summary->processes->len > 1 ? text_printf(", in %s", peak->process) : ""),
                "Live at that moment, by op:");
        print_holders(terminal, peak->ops, peak->bytes, top, 0);
        say(terminal, DIM, 0, "By site and name:");
        print_holders(terminal, peak->holders, peak->bytes, top, HOLDER_FRAMES);
    }
}

void print_waste(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    const struct profile *profile = summary->at_highest[PLACEMENT_ACCELERATOR];
    g_autoptr(GArray) all = profile ? waste_of(profile) : g_array_new(false, false, 1);

    heading(terminal, "Waste in accelerator memory",
            all->len ? "Ranked by what each fix, made alone, takes off the peak." : "None found.");
    for (guint i = 0; i < MIN(all->len, top); i++) {
        const struct waste *waste = &g_array_index(all, struct waste, i);

        fputc('\n', terminal->out);
        say(terminal, waste->kind == WASTE_UNKNOWN ? PLAIN : BOLD, 4, "%u. %s%s: %s", i + 1, waste->op,
            *waste->name ? text_printf(" \"%s\"", waste->name) : "", waste_title(waste->kind));
        say(terminal, PLAIN, 4, "    %s in %s (a sum)%s. %s", size_text(waste->bytes),
            counted_text(waste->count, "allocation"),
            waste->saving ? text_printf("; a fix takes %s%s off the peak",
                                        waste->saving_is_bound ? "up to " : "", size_text(waste->saving))
                          : "",
            waste_advice(waste->kind));
        print_stack(terminal, waste->stack, ADVICE_FRAMES);
    }
    print_omitted(terminal, top, all->len, "finding");
    if (profile && profile->data->process->lifetimes_dropped)
        say(terminal, YELLOW, 0, "The largest and the latest allocations were examined; %s were dropped.",
            count_text((int64_t)profile->data->process->lifetimes_dropped));
    if (profile && profile->data->process->ending != ENDING_EXIT &&
        profile->data->process->ending != ENDING_RAW_EXIT)
        say(terminal, YELLOW, 0,
            "The run did not reach its exit, so allocations that were still live were not examined.");
}

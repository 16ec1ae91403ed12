#include "analysis/peak.h"
#include "analysis/waste.h"
#include "render/json.h"

void json_print(FILE *out, json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_INDENT(1) | JSON_ENSURE_ASCII);

    fprintf(out, "%s\n", text);
    json_decref(value);
}

void json_set_columns(json_t *object, const struct tally *old, const struct tally *new)
{
    static const char *const keys[PLACEMENTS][TAGS] = {
        {"host_temp_bytes", "host_persistent_bytes"},
        {"accelerator_temp_bytes", "accelerator_persistent_bytes"}};

    for (unsigned p = 0; p < PLACEMENTS; p++)
        for (unsigned tag = 0; tag < TAGS; tag++)
            set_number(object, keys[p][tag], new->bytes[p][tag] - (old ? old->bytes[p][tag] : 0));
}

json_t *json_of_stack(const struct stack *stack)
{
    static GHashTable *known;
    json_t *frames = json_array();

    known = known ? known : g_hash_table_new(NULL, NULL);
    for (; stack; stack = stack->caller) {
        const struct frame *frame = stack->frame;
        json_t *entry = g_hash_table_lookup(known, frame);

        if (!entry) {
            entry = json_pack("{ss ss ss sI sb}", "function", frame_function(frame), "module", frame->module,
                              "file", frame->file, "line", NUMBER(frame->line), "inlined", frame->inlined);
            g_hash_table_insert(known, (void *)frame, entry);
        }
        json_array_append(frames, entry);
    }
    return frames;
}

json_t *json_of_texts(const GPtrArray *texts)
{
    json_t *list = json_array();

    EACH_POINTER(const char, text, texts)
        json_array_append_new(list, json_string(text_from_bytes(text, strlen(text))));
    return list;
}

static json_t *number_or_null(int64_t value)
{
    return value ? json_integer(value) : json_null();
}

static double utilisation(int64_t busy_nanos, const struct device_row *device)
{
    return device->wall_nanos ? (double)busy_nanos / (double)device->wall_nanos : 0;
}

static json_t *json_of_device(const struct device_row *device)
{
    json_t *apis = json_array();
    json_t *heaps = json_array();
    json_t *queues = json_array();
    json_t *transfers = json_object();

    for (guint i = 0; i < device->apis->len; i++)
        json_array_append_new(
            apis, json_pack("{ss sI}", "api", g_array_index(device->apis, struct device_api, i).api, "index",
                            NUMBER(g_array_index(device->apis, struct device_api, i).index)));
    for (guint i = 0; i < device->heaps->len; i++) {
        const struct heap_facts *heap = &g_array_index(device->heaps, struct heap_facts, i);

        json_array_append_new(heaps, json_pack("{sI so sb}", "size_bytes", NUMBER(heap->size), "budget_bytes",
                                               number_or_null((int64_t)heap->budget), "device_local",
                                               heap->on_device));
    }
    EACH_POINTER(struct queue_row, queue, device->queues)
        json_array_append_new(queues, json_pack("{ss ss ss sI sI sI sI sf}", "kind",
                                                queue_kind_text(queue->kind), "api", queue->api, "name",
                                                queue->name, "launches", NUMBER(queue->launches), "submits",
                                                NUMBER(queue->submits), "presents", NUMBER(queue->presents),
                                                "busy_micros", NUMBER(queue->busy_nanos / 1000),
                                                "utilisation", utilisation(queue->busy_nanos, device)));
    for (unsigned direction = 0; direction < DIRECTIONS; direction++)
        json_object_set_new(transfers,
                            (const char *[]){"to_device", "from_device", "within_device"}[direction],
                            json_pack("{sI sI}", "count", NUMBER(device->transfers[direction]), "bytes",
                                      NUMBER(device->transfer_bytes[direction])));
    return json_pack("{ss ss? ss? ss sb so so sb sb sI sI sI sf so so}", "name", device->name, "uuid",
                     *device->uuid ? device->uuid : NULL, "pci", *device->pci ? device->pci : NULL, "type",
                     device_type_text(device->type), "software", device->type == DEVICE_SOFTWARE, "apis",
                     apis, "heaps", heaps, "opened", device->opened, "used", device->launches > 0, "launches",
                     NUMBER(device->launches), "peak_bytes", NUMBER(device->peak), "busy_micros",
                     NUMBER(device->busy_nanos / 1000), "utilisation",
                     utilisation(device->busy_nanos, device), "queues", queues, "transfers", transfers);
}

json_t *json_of_devices(const struct device_list *devices)
{
    json_t *list = json_array();

    EACH_POINTER(struct device_row, device, devices->all)
        json_array_append_new(list, json_of_device(device));
    return list;
}

static json_t *json_of_holders(const GArray *holders)
{
    json_t *list = json_array();

    for (guint i = 0; i < holders->len; i++) {
        const struct holder *holder = &g_array_index(holders, struct holder, i);

        json_array_append_new(list,
                              json_pack("{ss ss sI so}", "op", holder->op, "name", holder->name, "bytes",
                                        NUMBER(holder->bytes), "stack", json_of_stack(holder->stack)));
    }
    return list;
}

json_t *json_of_failures(const struct device_list *devices)
{
    json_t *list = json_array();

    EACH_POINTER(struct failure, failure, devices->failures)
        json_array_append_new(
            list,
            json_pack("{ss ss ss ss ss ss sI sI si sI so so so so}", "message", failure_text(failure), "call",
                      failure->call, "op", failure->op, "process", failure->process, "device",
                      failure->device, "placement", placement_text(failure->placement), "count",
                      NUMBER(failure->count), "bytes", NUMBER(failure->bytes), "error", failure->error,
                      "live_bytes", NUMBER(failure->live_bytes), "heap_bytes",
                      number_or_null(failure->capacity), "budget_bytes", number_or_null(failure->budget),
                      "stack", json_of_stack(failure->stack), "holders", json_of_holders(failure->holders)));
    return list;
}

json_t *json_of_peaks(const struct summary *summary)
{
    g_autoptr(GPtrArray) peaks = peaks_of(summary);
    json_t *list = json_array();

    EACH_POINTER(struct peak, peak, peaks)
        json_array_append_new(list, json_pack("{ss ss ss sI so so}", "name", peak->name, "placement",
                                              placement_text(peak->placement), "process", peak->process,
                                              "bytes", NUMBER(peak->bytes), "ops", json_of_holders(peak->ops),
                                              "holders", json_of_holders(peak->holders)));
    return list;
}

json_t *json_of_waste(const struct summary *summary)
{
    const struct profile *profile = summary->at_highest[PLACEMENT_ACCELERATOR];
    g_autoptr(GArray) all = profile ? waste_of(profile) : g_array_new(false, false, 1);
    json_t *list = json_array();

    for (guint i = 0; i < all->len; i++) {
        const struct waste *waste = &g_array_index(all, struct waste, i);

        json_array_append_new(
            list, json_pack("{ss ss ss ss sI sI sI sb ss so}", "kind", waste_key(waste->kind), "title",
                            waste_title(waste->kind), "op", waste->op, "name", waste->name, "count",
                            NUMBER(waste->count), "bytes", NUMBER(waste->bytes), "saving_bytes",
                            NUMBER(waste->saving), "saving_is_exact", !waste->saving_is_bound, "advice",
                            waste_advice(waste->kind), "stack", json_of_stack(waste->stack)));
    }
    return list;
}

static json_t *json_of_finding(const struct finding *finding)
{
    json_t *entry = json_pack(
        "{ss ss ss ss ss ss sI sI so ss sI so}", "kind", finding_kind_text(finding->kind), "message",
        text_from_bytes(finding->message, strlen(finding->message)), "api", finding->api, "object",
        finding->object, "name", finding->name, "op", finding->op, "count", NUMBER(finding->count), "bytes",
        NUMBER(finding->bytes), "stack", json_of_stack(finding->stack), "process", finding->process, "pid",
        NUMBER(finding->pid), "rank", finding->rank < 0 ? json_null() : json_integer(finding->rank));
    json_t *retains = json_array();

    for (size_t i = 0; i < RETAIN_LIMIT && finding->retains[i]; i++)
        json_array_append_new(retains, json_of_stack(finding->retains[i]));
    if (finding->kind == FINDING_GROWTH || finding->kind == FINDING_DRIVER_GROWTH)
        json_object_update_new(entry, json_pack("{sf sf}", "bytes_per_step", finding->bytes_per_step,
                                                "objects_per_step", finding->objects_per_step));
    else if (finding->kind == FINDING_BUDGET || finding->kind == FINDING_REGRESSION)
        set_number(entry, "limit_bytes", finding->limit);
    else if (finding->stack)
        json_object_update_new(entry, json_pack("{sb sO so so}", "indirect", finding->indirect, "retains",
                                                retains, "held_stack", json_of_stack(finding->held),
                                                "owner_stack", json_of_stack(finding->owner)));
    json_decref(retains);
    return entry;
}

static json_t *json_of_findings(const GPtrArray *findings)
{
    json_t *list = json_array();

    EACH_POINTER(struct finding, finding, findings)
        json_array_append_new(list, json_of_finding(finding));
    return list;
}

json_t *json_of_check(const struct check *check)
{
    json_t *rules = json_array();

    EACH_POINTER(struct suppression, rule, check->rules->suppressions)
        json_array_append_new(rules, json_pack("{ss ss si sb sI sI}", "rule", rule->text, "file",
                                               text_from_bytes(rule->file, strlen(rule->file)), "line",
                                               (int)rule->line, "used", rule->count > 0, "count",
                                               NUMBER(rule->count), "bytes", NUMBER(rule->bytes)));
    return json_pack("{ss so so so sI}", "verdict", outcome_text(check->outcome), "findings",
                     json_of_findings(check->findings), "notes", json_of_findings(check->notes),
                     "suppressions", rules, "profiles", NUMBER(check->summary->processes->len));
}

static json_t *json_of_change(const struct tally *old, const struct tally *new)
{
    json_t *entry = json_pack("{sI sI sI sI}", "allocs", NUMBER(new->allocs - old->allocs), "bytes",
                              NUMBER(tally_bytes(new) - tally_bytes(old)), "at_peak_bytes",
                              NUMBER(both(new->at_peak) - both(old->at_peak)), "live_bytes",
                              NUMBER(both(new->live) - both(old->live)));

    json_set_columns(entry, old, new);
    return entry;
}

static json_t *json_of_changes(const GPtrArray *changes, size_t top)
{
    json_t *list = json_array();

    EACH_POINTER(struct change, change, changes) {
        if (change_index == top)
            break;

        json_t *entry = *change->api ? json_pack("{ss ss so}", "op", change->op, "api", change->api, "stack",
                                                 json_of_stack(change->stack))
                                     : json_pack("{ss ss}", "name", change->op, "path", change->op);
        json_object_update_new(entry, json_of_change(&change->old, &change->new));
        json_array_append_new(list, entry);
    }
    return list;
}

json_t *json_of_diff(const struct diff *diff, size_t top)
{
    return json_pack(
        "{so s{sI sI} so so ss?}", "totals",
        json_of_change(&diff->old->root.inclusive, &diff->new->root.inclusive), "peak", "host_bytes",
        NUMBER(summary_peak(diff->new, PLACEMENT_HOST) - summary_peak(diff->old, PLACEMENT_HOST)),
        "accelerator_bytes",
        NUMBER(summary_peak(diff->new, PLACEMENT_ACCELERATOR) -
               summary_peak(diff->old, PLACEMENT_ACCELERATOR)),
        "ops", json_of_changes(diff->ops, top), "sites", json_of_changes(diff->sites, top), "warning",
        diff->warning);
}

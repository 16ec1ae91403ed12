/* Leaks, growth, failed allocations and waste, in one shape. */
#include "analysis/waste.h"
#include "render/page.h"

/* A page with more would be slow, and nobody would read them. */
enum { MOST_OF_A_KIND = 200 };

struct entry {
    const char *kind, *message, *advice, *process, *op;
    unsigned placement;
};

static json_t *add_entry(json_t *list, struct entry entry)
{
    json_t *added =
        json_pack("{ss ss ss? ss ss si s[]}", "kind", entry.kind, "message",
                  text_from_bytes(entry.message, strlen(entry.message)), "advice", entry.advice, "process",
                  entry.process, "op", entry.op, "placement", entry.placement, "stacks");

    json_array_append_new(list, added);
    return added;
}

static void add_stack(struct page *page, json_t *entry, struct labelled_stack stack)
{
    if (stack.stack)
        json_array_append_new(
            json_object_get(entry, "stacks"),
            json_pack("{ss so}", "label", stack.label, "frames", page_stack(page, stack.stack)));
}

static void add_finding(struct page *page, json_t *list, const struct finding *finding)
{
    json_t *entry = add_entry(list, (struct entry){finding_kind_text(finding->kind), finding->message,
                                                   finding_advice(finding), finding->process, finding->op,
                                                   finding->placement});
    struct labelled_stack stacks[FINDING_STACK_LIMIT];

    for (size_t i = 0, count = finding_stacks(finding, stacks); i < count; i++)
        add_stack(page, entry, stacks[i]);
    if (!finding->indirect)
        add_stack(
            page, entry,
            (struct labelled_stack){
                text_printf("belongs to the unreleased %s made at:", finding->owner_object), finding->owner});
    if (finding->kind != FINDING_GROWTH)
        return;
    set_value(entry, "series", json_of_numbers((const uint64_t *)finding->series, SERIES_POINTS));
    set_flag(entry, "seriesIsBytes", finding->bytes != 0);
}

static const char *waste_text(const struct waste *waste)
{
    return text_printf("%s from %s: %s.%s", size_text(waste->bytes), waste->op, waste_title(waste->kind),
                       waste->saving
                           ? text_printf(" A fix takes %s%s off the peak.",
                                         waste->saving_is_bound ? "up to " : "", size_text(waste->saving))
                           : "");
}

static void add_unchecked(json_t *data, const struct check *check)
{
    json_t *list = json_array();

    EACH_POINTER(struct finding, note, check->notes)
        if (note->kind == FINDING_NO_VERDICT && json_array_size(list) < MOST_OF_A_KIND)
            json_array_append_new(list, json_string(text_from_bytes(note->message, strlen(note->message))));
    set_value(data, "unchecked", list);
}

void page_add_findings(struct page *page, json_t *data, const struct check *check)
{
    g_autoptr(GArray) all_waste = summary_waste(check->summary);
    json_t *list = json_array();
    size_t waste_count = 0;

    EACH_POINTER(struct failure, failure, check->summary->devices.failures)
        if (failure_index < MOST_OF_A_KIND)
            add_stack(page,
                      add_entry(list, (struct entry){"failed", failure_text(failure), NULL, failure->process,
                                                     failure->op, failure->placement}),
                      (struct labelled_stack){"asked for at:", failure->stack});
    EACH_POINTER(struct finding, finding, check->findings)
        if (finding_index < MOST_OF_A_KIND)
            add_finding(page, list, finding);
    EACH_ITEM(const struct waste, waste, all_waste)
        if (waste->kind != WASTE_UNKNOWN && waste_count++ < MOST_OF_A_KIND)
            add_stack(page,
                      add_entry(list, (struct entry){"waste", waste_text(waste), waste_advice(waste->kind),
                                                     waste->process, waste->op, PLACEMENT_ACCELERATOR}),
                      (struct labelled_stack){"made at:", waste->stack});
    set_number(data, "findingCount",
               (int64_t)(check->summary->devices.failures->len + check->findings->len + waste_count));
    set_value(data, "findings", list);
    add_unchecked(data, check);
}

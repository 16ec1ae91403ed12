#include "render/json.h"

static void add_leak_details(json_t *entry, const struct finding *finding)
{
    json_t *retains = json_array();

    for (size_t i = 0; i < RETAIN_LIMIT && finding->retains[i]; i++)
        json_array_append_new(retains, json_of_stack(finding->retains[i]));
    set_flag(entry, "indirect", finding->indirect);
    set_value(entry, "retains", retains);
    set_value(entry, "held_stack", json_of_stack(finding->held));
    set_value(entry, "owner_stack", json_of_stack(finding->owner));
}

static void add_details(json_t *entry, const struct finding *finding)
{
    if (finding->kind == FINDING_GROWTH || finding->kind == FINDING_DRIVER_GROWTH ||
        finding->kind == FINDING_SMALL_GROWTH) {
        set_value(entry, "bytes_per_step", json_real(finding->bytes_per_step));
        set_value(entry, "objects_per_step", json_real(finding->objects_per_step));
    } else if (finding->kind == FINDING_BUDGET || finding->kind == FINDING_REGRESSION) {
        set_number(entry, "limit_bytes", finding->limit);
    } else if (finding->stack) {
        add_leak_details(entry, finding);
    }
}

static json_t *json_of_finding(const struct finding *finding)
{
    json_t *entry = json_object();

    set_text(entry, "kind", finding_kind_text(finding->kind));
    set_text(entry, "message", text_from_bytes(finding->message, strlen(finding->message)));
    set_text(entry, "api", finding->api);
    set_text(entry, "object", finding->object);
    set_text(entry, "name", finding->name);
    set_text(entry, "op", finding->op);
    set_number(entry, "count", finding->count);
    set_number(entry, "bytes", finding->bytes);
    set_value(entry, "stack", json_of_stack(finding->stack));
    if (finding->line)
        json_object_update_new(
            entry, json_pack("{ss sI}", "file", finding->line->file, "line", NUMBER(finding->line->line)));
    set_text(entry, "process", finding->process);
    set_number(entry, "pid", finding->pid);
    set_value(entry, "rank", json_of_rank(finding->rank));
    add_details(entry, finding);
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
    return json_pack("{si ss so so so sI}", "format",
                     check->summary->processes->len ? check->summary->format : PROFILE_FORMAT, "verdict",
                     outcome_text(check->outcome), "findings", json_of_findings(check->findings), "notes",
                     json_of_findings(check->notes), "suppressions", rules, "profiles",
                     NUMBER(check->summary->processes->len));
}

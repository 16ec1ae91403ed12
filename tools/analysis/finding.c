#include "analysis/finding.h"

#include "analysis/runtimes.h"
#include "model/apis.h"

struct finding *finding_new(enum finding_kind kind, const struct profile *profile, const char *message)
{
    const struct process *process = profile ? &profile->process : NULL;
    struct finding *finding = g_new(struct finding, 1);

    *finding = (struct finding){
        .kind = kind,
        .message = message,
        .api = "",
        .object = "",
        .name = "",
        .op = "",
        .plain_op = "",
        .process = profile ? profile->label : "",
        .pid = process ? process->pid : 0,
        .rank = process ? process->rank : -1,
        .owner_object = "",
    };
    return finding;
}

struct finding *finding_at_site(enum finding_kind kind, const struct profile *profile,
                                const struct site *site)
{
    struct finding *finding = finding_new(kind, profile, "");

    finding->api = site->space->api;
    finding->object = site->space->object;
    finding->name = site->space->role == ROLE_DRIVER || site->space->role == ROLE_RESIDENT ? "" : site->name;
    finding->op = site_op(site);
    finding->plain_op = site_plain_op(site);
    finding->stack = site_stack(site);
    finding->line = stack_users_part(site_calls(site)) ? site_frame(site) : NULL;
    finding->placement = space_placement(site->space, profile->software_is_host);
    finding->long_lived = site->space->long_lived;
    return finding;
}

const char *finding_kind_text(enum finding_kind kind)
{
    static const char *const texts[FINDING_KINDS] = {
        [FINDING_LEAK] = "leak",
        [FINDING_GROWTH] = "growth",
        [FINDING_BUDGET] = "budget",
        [FINDING_REGRESSION] = "regression",
        [FINDING_DEVICE] = "device",
        [FINDING_KEPT] = "kept",
        [FINDING_DRIVER_GROWTH] = "driver_growth",
        [FINDING_SMALL_GROWTH] = "small_growth",
        [FINDING_DOUBTFUL_LEAK] = "doubtful_leak",
        [FINDING_HELPER_LEAK] = "helper_leak",
        [FINDING_RUNTIME_LEAK] = "runtime_leak",
        [FINDING_NO_VERDICT] = "no_verdict",
        [FINDING_REMARK] = "remark",
    };
    return texts[kind];
}

const char *finding_advice(const struct finding *finding)
{
    if (finding->is_dwarfed)
        return "Fix this line's larger growth first; this may go with it.";
    if (finding->is_timed_import)
        return "This is an import, and timed steps start with the process: run it for longer, or set "
               "--warmup past its imports.";
    if (finding->kind == FINDING_REGRESSION && *finding->op && stack_is_in_tensorflow(finding->stack))
        return "TensorFlow's ops differ from run to run, with the timing of its threads. If no total rose, "
               "raise --floor, or gate on --max-host-peak and --growth.";
    if (finding->kind == FINDING_GROWTH)
        return "Free these as each step ends, or put a bound on what keeps them.";
    if (finding->kind != FINDING_LEAK)
        return NULL;
    if (strcmp(finding->object, "thread") == 0)
        return "Join each one, or detach it.";
    if (finding->mapped)
        return "Unmap it before the last release.";
    if (finding->indirect)
        return "Fix the direct leaks first; this may go with them.";
    if (strcmp(finding->object, "block") == 0)
        return "Nothing pointed to it at exit: free it before the last pointer is dropped.";
    return finding->retains[0] ? "Match each retain below with a release."
                               : "Release or destroy each one when it is no longer needed.";
}

size_t finding_stacks(const struct finding *finding, struct labelled_stack stacks[FINDING_STACK_LIMIT])
{
    struct labelled_stack all[FINDING_STACK_LIMIT] = {
        {finding->kind <= FINDING_GROWTH ? "made at:"
         : finding->rising_op            ? "the site that rose most:"
                                         : "the largest site:",
         finding->stack},
        {"keeps alive the storage made at:", finding->held},
        {"hangs from the lost block made at:", finding->indirect ? finding->owner : NULL}};
    size_t count = 0;

    for (size_t i = 0; i < RETAIN_LIMIT; i++)
        all[FINDING_STACK_LIMIT - RETAIN_LIMIT + i] =
            (struct labelled_stack){"retained, and not released, at:", finding->retains[i]};
    for (size_t i = 0; i < FINDING_STACK_LIMIT; i++)
        if (all[i].stack)
            stacks[count++] = all[i];
    return count;
}

const char *finding_source(const struct finding *finding)
{
    return finding->line ? text_printf("%s at %s", finding->op, frame_place(finding->line)) : finding->op;
}

const char *finding_subject(const struct finding *finding)
{
    g_autofree char *noun =
        g_strdelimit(g_strdup_printf("%s %s%s", api_title(finding->api), finding->object,
                                     strcmp(finding->object, "memory") == 0 ? " object" : ""),
                     "_", ' ');

    return text_printf("%s%s", counted_text(finding->count, noun),
                       *finding->name ? text_printf(" named \"%s\"", finding->name) : "");
}

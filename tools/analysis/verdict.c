/* Did it run on the GPU? */
#include "analysis/devices.h"
#include "model/apis.h"

enum { ANY_TYPE = -1, ANY_GPU = -2 };
enum use { LISTED_ONLY, OPENED, COPIED, LAUNCHED };

static enum use use_of(const struct device_row *device)
{
    return device->launches ? LAUNCHED : device->moves ? COPIED : device->opened ? OPENED : LISTED_ONLY;
}

/* The devices of a type whose use is in a range, as text; NULL if there are none. */
static const char *names_of(const struct device_list *list, int type, enum use least, enum use most)
{
    g_autoptr(GString) names = g_string_new("");

    EACH_POINTER(struct device_row, device, list->all) {
        if (use_of(device) < least || use_of(device) > most ||
            (type == ANY_GPU ? device->type == DEVICE_SOFTWARE
                             : type != ANY_TYPE && device->type != (unsigned)type))
            continue;
        g_string_append_printf(names, "%s%s", names->len ? " and " : "", device->name);
        if (device->launches)
            g_string_append_printf(names, " (%s)", counted_text(device->launches, "launch"));
        else if (device->type == DEVICE_SOFTWARE)
            g_string_append(names, " (a software device)");
    }
    return names->len ? text_intern(names->str) : NULL;
}

const char *failure_text(const struct failure *failure)
{
    return text_printf(
        "%s failed%s%s%s, with %s live%s%s", failure->call,
        failure->bytes ? text_printf(" for %s", size_text(failure->bytes)) : "",
        failure->of_device_api && failure->error ? text_printf(" (error %d)", failure->error) : "",
        failure->count > 1 ? text_printf(" %s times", count_text(failure->count)) : "",
        size_text(failure->live_bytes),
        failure->placement == PLACEMENT_HOST ? " on the host" : text_printf(" on %s", failure->device),
        failure->error_name ? text_printf(" (%s)", failure->error_name) : "");
}

static struct verdict judge_launches(const struct device_list *list)
{
    const char *gpus = names_of(list, ANY_GPU, LAUNCHED, LAUNCHED);
    const char *software = names_of(list, DEVICE_SOFTWARE, LAUNCHED, LAUNCHED);
    const char *integrated = names_of(list, DEVICE_INTEGRATED, LAUNCHED, LAUNCHED);
    const char *idle_discrete = names_of(list, DEVICE_DISCRETE, LISTED_ONLY, COPIED);
    const char *idle_gpus = names_of(list, ANY_GPU, LISTED_ONLY, COPIED);
    const char *copied = names_of(list, ANY_TYPE, COPIED, COPIED);
    const char *opened = names_of(list, ANY_TYPE, OPENED, OPENED);

    if (integrated && idle_discrete && !names_of(list, DEVICE_DISCRETE, LAUNCHED, LAUNCHED))
        return (struct verdict){"integrated",
                                text_printf("Used the integrated GPU %s while the discrete GPU %s was idle.",
                                            integrated, idle_discrete)};
    if (gpus)
        return (struct verdict){
            "gpu", text_printf("Ran on the GPU %s%s.", gpus,
                               software ? text_printf(", and on the software device %s", software) : "")};
    if (software)
        return (struct verdict){
            "software", text_printf("Ran on a software device, on the CPU: %s.%s", software,
                                    idle_gpus ? text_printf(" The GPU %s was idle.", idle_gpus) : "")};
    if (copied)
        return (struct verdict){
            "copies", text_printf("Only copied or filled memory on %s, and launched nothing.", copied)};
    if (opened)
        return (struct verdict){"idle", text_printf("Opened %s and launched nothing.", opened)};
    return (struct verdict){
        "none", list->api_called
                    ? text_printf("Looked for a device with %s, opened none and launched nothing.",
                                  watched_apis_text(list->format))
                    : text_printf("Never used a device API (%s).", watched_apis_text(list->format))};
}

struct verdict device_verdict(const struct device_list *list)
{
    struct verdict verdict = judge_launches(list);
    bool saw_gpu = names_of(list, ANY_GPU, LAUNCHED, LAUNCHED) != NULL;
    bool saw_nothing = strcmp(verdict.kind, "none") == 0;

    if (list->lacks_records && saw_nothing)
        return (struct verdict){"unknown",
                                "Whether a GPU was used is unknown: not all of the program was recorded."};
    if (list->unwatched->len) {
        verdict.text = text_printf(
            "%s It loaded %s, which memprof does not watch, so it may have used a GPU that way.",
            saw_nothing ? text_printf("No %s work was seen.", watched_apis_text(list->format)) : verdict.text,
            text_joined(list->unwatched, " and "));
        verdict.kind = saw_gpu ? verdict.kind : "unknown";
    }
    EACH_POINTER(struct failure, failure, list->failures)
        if (failure->work_stopped)
            return (struct verdict){
                "stopped",
                text_printf("Device work stopped after a failed allocation, and the program went on: %s. %s",
                            failure_text(failure), verdict.text)};
    return verdict;
}

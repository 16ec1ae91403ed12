#include "cmd/command.h"
#include "cmd/verify.h"
#include "model/apis.h"
#include "render/json.h"
#include "render/text.h"

static void place_device(const struct device_facts *facts, void *list)
{
    device_list_place(list, facts);
}

static guint count_entries(const struct device_list *devices)
{
    guint count = 0;

    EACH_POINTER(struct device_row, device, devices->all)
        count += device->apis->len;
    return count;
}

static void survey_api(const struct api *api, struct summary *summary)
{
    guint listed = count_entries(&summary->devices);
    const char *missing = api->survey(place_device, &summary->devices);

    /* An API that is neither here nor missed has nothing to hide. */
    for (const char *const *name = api->settings;
         name && *name && (missing || count_entries(&summary->devices) > listed); name++)
        if (g_getenv(*name))
            g_ptr_array_add(summary->notes, (void *)text_printf("%s=%s may reorder or hide %s devices.",
                                                                *name, g_getenv(*name), api->name));

    if (missing)
        g_ptr_array_add(summary->notes, (void *)text_printf("%s: %s.", api->name, missing));
}

static int list_devices(const struct command *command, char **arguments)
{
    gboolean json = false;
    gboolean verify = false;
    g_autofree char *workload = NULL;
    GOptionEntry flags[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL},
        {"verify", 0, 0, G_OPTION_ARG_NONE, &verify,
         "Check the account against a known workload on each device", NULL},
        {"workload", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_STRING, &workload, NULL, NULL},
        {0},
    };
    char **extra = parse_arguments(command, arguments, flags, 0, NULL);
    struct terminal terminal = terminal_on(stdout);
    g_autoptr(Summary) summary = summary_new();

    if (*extra)
        die("devices takes no file; `memprof view --by device %s` shows those of a run", *extra);
    if (workload)
        return run_workload(workload);
    EACH_API(api, apis)
        if (api->survey)
            survey_api(api, summary);
    if (verify)
        return verify_devices(&summary->devices, json);

    if (json) {
        json_print(stdout,
                   json_pack("{si so so}", "format", PROFILE_FORMAT, "devices",
                             json_of_devices(&summary->devices), "notes", json_of_texts(summary->notes)));
        return STATUS_OK;
    }
    if (summary->devices.all->len)
        print_device_list(&terminal, &summary->devices);
    else
        say(&terminal, BOLD, 0, "No devices were found.");
    print_notes(&terminal, summary->notes);
    return STATUS_OK;
}

const struct command devices_command = {"devices", NULL,
                                        "List this machine's devices, with their index in each API",
                                        "  memprof devices\n  memprof devices --verify\n", list_devices};

/* Whether the work ran where it had to. */
#include "analysis/limits.h"

static void require_device(struct check *check, const char *pattern)
{
    const struct device_list *devices = &check->summary->devices;
    struct verdict verdict = device_verdict(devices);
    const char *wanted = pattern ? text_printf("a device that matches \"%s\"", pattern) : "a GPU";
    bool ran = false;

    EACH_POINTER(struct device_row, device, devices->all)
        ran |=
            device->launches && (pattern ? device_matches(device, pattern) : device->type != DEVICE_SOFTWARE);
    if (ran && strcmp(verdict.kind, "stopped") != 0)
        return;
    if (!ran && (devices->unwatched->len || devices->lacks_records || !check->summary->complete))
        check_lacks(check, text_printf("It is unknown whether work ran on %s. %s", wanted, verdict.text));
    else
        g_ptr_array_add(check->findings,
                        finding_new(FINDING_DEVICE, NULL,
                                    text_printf("The work had to run on %s. %s", wanted, verdict.text)));
}

void check_devices(struct check *check)
{
    if (!check->summary->processes->len)
        return;
    if (check->rules->require_gpu)
        require_device(check, NULL);
    for (char **pattern = check->rules->required_devices; pattern && *pattern; pattern++)
        require_device(check, *pattern);
}

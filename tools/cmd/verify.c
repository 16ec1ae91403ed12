#include "cmd/verify.h"

#include "intercept/workload.h"
#include "model/apis.h"
#include "render/json.h"
#include "render/text.h"

#include <glib/gstdio.h>

enum { MIB = 1 << 20, LARGE_BLOCK = 64 * MIB, SMALL_BLOCK = 32 * MIB, MOVED = 1 << 16, LAUNCH_COUNT = 3 };

/* A driver rounds, and sets up its own memory as it goes. */
enum { DRIVERS_LEEWAY = 16 * MIB };

enum { FIGURE_LIMIT = 8 };

struct comparison {
    const char *key, *title;
    int64_t expected, found;
    int64_t leeway;
};

struct trial {
    const struct device_api *entry;
    const char *obstacle; /* why it could not be run, or NULL */
    struct comparison figures[FIGURE_LIMIT];
    size_t count;
};

static const struct workload *workload_of(const char *name)
{
    EACH_API(api, apis)
        if (strcmp(api->name, name) == 0)
            return api->workload;
    return NULL;
}

static bool allocate_blocks(const struct workload *work)
{
    uint64_t before = 0;
    uint64_t after = 0;
    bool is_read = work->read_usage && work->read_usage(&before);

    if (!work->allocate(0, LARGE_BLOCK) || !work->allocate(1, SMALL_BLOCK))
        return false;
    if (is_read && work->read_usage(&after))
        printf("%" G_GINT64_FORMAT "\n", (int64_t)(after - before));
    return true;
}

enum status run_workload(const char *which)
{
    static char data[MOVED];
    g_auto(GStrv) parts = g_strsplit(which, ":", 2);
    const struct workload *work = parts[0] && parts[1] ? workload_of(parts[0]) : NULL;

    if (!work)
        die("--workload takes API:INDEX, not %s", which);
    if (!work->open((uint32_t)g_ascii_strtoull(parts[1], NULL, 10)))
        die("the driver would not open the device, or build the kernel");
    if (!allocate_blocks(work))
        die("the driver would not allocate %s", size_text(LARGE_BLOCK + SMALL_BLOCK));

    bool ran = work->upload(0, data, sizeof data);

    for (int i = 0; ran && work->launch && i < LAUNCH_COUNT; i++)
        ran = work->launch(0);
    if (!ran || !(work->download ? work->download(0, data, sizeof data) : work->wait()))
        die("the driver would not run the work");
    work->release(1);
    work->release(0);
    if (work->close)
        work->close();
    return STATUS_OK;
}

static void add_figure(struct trial *trial, struct comparison figure)
{
    g_assert(trial->count < FIGURE_LIMIT);
    trial->figures[trial->count++] = figure;
}

static int64_t on_accelerator(const struct summary *summary, enum figure field)
{
    int64_t sum = 0;

    EACH_POINTER(struct space_row, space, summary->spaces.all)
        sum += space->role == ROLE_OWNED && space->placement == PLACEMENT_ACCELERATOR
                   ? tally_of(&space->row.self, field)
                   : 0;
    return sum;
}

static void compare(struct trial *trial, const struct summary *summary, const char *drivers_rise)
{
    const struct workload *work = workload_of(trial->entry->api);
    struct device_row used = {0};

    EACH_POINTER(struct device_row, device, summary->devices.all)
        if (device->opened && device->peak >= used.peak)
            used = *device;
    add_figure(trial, (struct comparison){"allocs", "allocations", 2, on_accelerator(summary, ALLOCS)});
    add_figure(trial,
               (struct comparison){"peak_bytes", "bytes at the peak", LARGE_BLOCK + SMALL_BLOCK, used.peak});
    add_figure(trial,
               (struct comparison){"live_bytes", "bytes live at exit", 0, on_accelerator(summary, LIVE)});
    add_figure(trial,
               (struct comparison){"upload_bytes", "bytes uploaded", MOVED, used.transfer_bytes[UPLOAD]});
    if (work->download)
        add_figure(trial, (struct comparison){"download_bytes", "bytes downloaded", MOVED,
                                              used.transfer_bytes[DOWNLOAD]});
    if (work->launch)
        add_figure(trial, (struct comparison){"launches", "launches", LAUNCH_COUNT, used.launches});
    if (*drivers_rise)
        add_figure(trial,
                   (struct comparison){"driver_bytes", "the driver's own rise",
                                       g_ascii_strtoll(drivers_rise, NULL, 10), used.peak, DRIVERS_LEEWAY});
}

static void run_trial(struct trial *trial, char *path)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    const char *which = text_printf("--workload=%s:%u", trial->entry->api, trial->entry->index);
    const char *words[] = {self, "run", "--quiet", "-o", path, "--", self, "devices", which, NULL};
    g_autoptr(Summary) summary = summary_new();
    g_autoptr(GError) error = NULL;
    g_autofree char *output = NULL;
    g_autofree char *complaint = NULL;
    int status = 0;

    if (!g_spawn_sync(NULL, (char **)words, NULL, 0, NULL, NULL, &output, &complaint, &status, &error) ||
        !g_spawn_check_wait_status(status, &error)) {
        trial->obstacle = complaint && *g_strstrip(complaint) ? text_from_bytes(complaint, strlen(complaint))
                                                              : text_intern(error->message);
        return;
    }
    read_summary(inputs_for((char *[]){path, NULL}, summary), summary);
    compare(trial, summary, output);
}

static bool agrees(const struct comparison *figure)
{
    return ABS(figure->found - figure->expected) <= figure->leeway;
}

static const char *outcome_of(const struct trial *trial)
{
    for (size_t i = 0; i < trial->count; i++)
        if (!agrees(&trial->figures[i]))
            return "differs";
    return trial->obstacle ? "not run" : "agrees";
}

static void print_trial(const struct terminal *terminal, const struct trial *trial)
{
    struct table table = {0};

    heading(terminal,
            text_printf("%s %u, %s: %s", api_title(trial->entry->api), trial->entry->index,
                        trial->entry->name, outcome_of(trial)),
            NULL);
    if (trial->obstacle) {
        say(terminal, PLAIN, 2, "%s", trial->obstacle);
        return;
    }
    for (const char *const *title = TEXTS("figure", "expected", "memprof", "result"); *title; title++)
        table_column(&table, "", *title, 0);
    for (const struct comparison *figure = trial->figures; figure < trial->figures + trial->count; figure++)
        table_cells(&table, figure->title, count_text(figure->expected), count_text(figure->found),
                    agrees(figure) ? "ok" : "DIFFERS", NULL);
    table_print(&table, terminal);
}

static json_t *json_of_trial(const struct trial *trial)
{
    json_t *figures = json_object();

    for (const struct comparison *figure = trial->figures; figure < trial->figures + trial->count; figure++)
        set_value(figures, figure->key,
                  json_pack("{sI sI sb}", "expected", NUMBER(figure->expected), "found",
                            NUMBER(figure->found), "agrees", agrees(figure)));
    return json_pack("{ss sI ss ss ss? so}", "api", trial->entry->api, "index", NUMBER(trial->entry->index),
                     "device", trial->entry->name, "result", outcome_of(trial), "reason", trial->obstacle,
                     "figures", figures);
}

static GArray *run_trials(const struct device_list *devices)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("memprof-XXXXXX", &error);
    GArray *trials = g_array_new(false, false, sizeof(struct trial));

    if (!folder)
        die("%s", error->message);

    g_autofree char *path = g_build_filename(folder, "run_meta.pb", NULL);

    EACH_POINTER(struct device_row, device, devices->all) {
        for (guint i = 0; i < device->apis->len; i++) {
            struct trial trial = {&g_array_index(device->apis, struct device_api, i)};

            if (!workload_of(trial.entry->api))
                continue;
            run_trial(&trial, path);
            g_array_append_val(trials, trial);
            g_remove(path);
            g_remove(text_printf("%s.live", path));
        }
    }
    g_rmdir(folder);
    return trials;
}

enum status verify_devices(const struct device_list *devices, bool as_json)
{
    struct terminal terminal = terminal_on(stdout);
    g_autoptr(GArray) trials = run_trials(devices);
    json_t *list = json_array();
    enum status status = trials->len ? STATUS_OK : STATUS_NO_VERDICT;

    if (!as_json)
        say(&terminal, PLAIN, 0, "memprof %s ran a workload with a known answer on %s.", MEMPROF_VERSION,
            counted_text(trials->len, "device"));
    for (guint i = 0; i < trials->len; i++) {
        const struct trial *trial = &g_array_index(trials, struct trial, i);

        status = MAX(status, strcmp(outcome_of(trial), "differs") == 0 ? STATUS_RULE_FAILED
                             : trial->obstacle                         ? STATUS_NO_VERDICT
                                                                       : STATUS_OK);
        json_array_append_new(list, json_of_trial(trial));
        if (!as_json)
            print_trial(&terminal, trial);
    }
    if (as_json)
        json_print(stdout, json_pack("{si so sO}", "format", PROFILE_FORMAT, "devices",
                                     json_of_devices(devices), "trials", list));
    json_decref(list);
    return status;
}

/* The start of a process, and of a forked child. */
#include "account/account.h"
#include "apis/host/host.h"
#include "apis/list.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/next.h"
#include "base/options.h"
#include "base/sys.h"
#include "heap/heap.h"
#include "intercept/modules.h"
#include "intercept/unwatched.h"
#include "ledger/store.h"
#include "names/list.h"
#include "objects/objects.h"
#include "process/ending.h"
#include "process/environment.h"
#include "process/files.h"
#include "stack/fallback.h"
#include "stack/places.h"

#include <sys/utsname.h>

/* Copied at the start, because programs overwrite their arguments to set their title. */
static struct {
    char arguments[TEXT_LIMIT];
    uint32_t argument_count;
    struct utsname system;
    int rank;
    uint32_t gaps;
} image;

static void keep_arguments(char *const *arguments)
{
    size_t used = 0;

    for (; *arguments && image.argument_count < ARGV_LIMIT && used < sizeof image.arguments - 1;
         arguments++) {
        size_t length = strnlen(*arguments, sizeof image.arguments - used - 1);

        memcpy(image.arguments + used, *arguments, length);
        used += length + 1;
        image.argument_count++;
    }
}

static bool start_image(void)
{
    char *const *environment = environ ? environ : environment_from_kernel();
    const char *inherited = environment_get(environment, RUN_VARIABLE);
    bool is_off = inherited && strcmp(inherited, RUN_OFF) == 0;

    intercept_start(apis);
    log_start();
    /* Only the started process complains: its descendants would all say the same. */
    if (is_off)
        options.host = HOST_OFF;
    else if (!options_load(environment, !inherited))
        image.gaps |= 1U << GAP_BAD_SETTING;
    EACH_API(api, apis)
        image.gaps |= api->start ? api->start() : 0;
    name_sources_offer_answers();
    if (is_off)
        return false;
    image.rank = output_rank(environment);
    SYS(uname, &image.system);
    keep_arguments(arguments_from_kernel());
    return files_join_run(environment, image.argument_count ? image.arguments : "process");
}

static void describe_process(struct ledger_process *process)
{
    const char *argument = image.arguments;

    process->run_id = run.id;
    process->pid = (uint32_t)sys_pid();
    process->parent_pid = (uint32_t)SYS_ID(getppid);
    process->started = files_is_started_process();
    process->host_name = store_text(image.system.nodename);
    process->rank = image.rank;
    for (; process->argc < image.argument_count; argument += strlen(argument) + 1)
        process->argv[process->argc++] = store_text(argument);
    process->start_unix_nanos = clock_read(CLOCK_REALTIME);
    process->start_nanos = clock_nanos();
    process->start_ticks = clock_ticks();
    process->gaps |= image.gaps;
    process->sample_interval = options.sample_interval;
    process->timing = options.timing;
}

static bool open_ledger(bool forked)
{
    if ((!forked && !start_image()) || !files_open_ledger(forked))
        return false;
    describe_process(&store.header->process);
    return true;
}

static uint32_t module_met(const struct loaded *module)
{
    unwatched_note_met(module);
    if (module_is_allocator(module->link->l_ld))
        return LOCATION_IN_ALLOCATOR;
    return module_is_driver(module) ? LOCATION_IN_DRIVER : 0;
}

static bool start_parts(void)
{
    objects_start();
    return heap_start() && places_start(module_met);
}

static void forked(void)
{
    EACH_API(api, apis)
        if (api->forked)
            api->forked();
    name_sources_forked();
}

ACCOUNT_OWNER(.forked = forked, .open_ledger = open_ledger, .start_parts = start_parts);

__attribute__((constructor)) static void start_shim(void)
{
    bool recording = guest_attach();

    forget_dl_error();
    UNRECORDED();
    uint32_t gaps = environment_export();

    if (!recording)
        return;
    image.gaps |= gaps;
    __atomic_fetch_or(&store.header->process.gaps, gaps, __ATOMIC_RELAXED);
    fallback_load();
    name_sources_start();
    host_shorten_calls();
    pthread_atfork(NULL, NULL, account_forked);
    ending_register();
}

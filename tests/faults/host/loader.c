/* Programs that open plugin.c, whose path each mode takes. */
#include "common.h"

#include <dlfcn.h>
#include <memprof.h>

static volatile int finished;

static void *find(void *plugin, const char *name)
{
    void *function = plugin ? dlsym(plugin, name) : NULL;

    need(function != NULL, name);
    return function;
}

static void lose_in(void *plugin)
{
    ((void (*)(size_t))find(plugin, "plugin_lose"))(LOST_BYTES);
}

static void load(char **arguments)
{
    if (!dlopen(arguments[0], RTLD_NOW)) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
}

static void deepbind_leak(char **arguments)
{
    lose_in(dlopen(arguments[0], RTLD_NOW | RTLD_DEEPBIND));
}

static void namespace_leak(char **arguments)
{
    lose_in(dlmopen(LM_ID_NEWLM, arguments[0], RTLD_NOW));
}

static void deepbind_free(char **arguments)
{
    void (*plugin_free)(void *) = find(dlopen(arguments[0], RTLD_NOW | RTLD_DEEPBIND), "plugin_free");

    plugin_free(malloc(5000));
}

static void *keep_for_thread(void *plugin)
{
    ((void (*)(size_t))find(plugin, "plugin_keep_for_thread"))(LOST_BYTES);
    return NULL;
}

static void joined_thread_local(char **arguments)
{
    pthread_join(start(keep_for_thread, dlopen(arguments[0], RTLD_NOW)), NULL);
}

static void *ask_for_device(void *unused)
{
    char name[64];

    while (!finished)
        memprof_device_used(name, sizeof name);
    return NULL;
}

static void query_during_dlclose(char **arguments)
{
    pthread_t asker = start(ask_for_device, NULL);

    for (double end = now() + 4; now() < end;) {
        void *plugin = dlopen(arguments[0], RTLD_NOW);

        need(plugin != NULL, "dlopen");
        dlclose(plugin);
    }
    finished = 1;
    pthread_join(asker, NULL);
}

/* A live thread's thread-local is a root. */
static void live_thread_local(char **arguments)
{
    keep_for_thread(dlopen(arguments[0], RTLD_NOW));
}

static void *open_and_close(void *path)
{
    for (;;)
        dlclose(dlopen(path, RTLD_NOW));
    return NULL;
}

static void exit_during_dlclose(char **arguments)
{
    start(open_and_close, arguments[0]);
    usleep(5000);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"load", load},
        {"deepbind-leak", deepbind_leak},
        {"namespace-leak", namespace_leak},
        {"deepbind-free", deepbind_free},
        {"joined-thread-local", joined_thread_local},
        {"live-thread-local", live_thread_local},
        {"exit-during-dlclose", exit_during_dlclose},
        {"query-during-dlclose", query_during_dlclose},
        {0},
    };

    return run_mode(modes, argv);
}

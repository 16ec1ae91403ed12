#include "account/enter.h"
#include "account/scopes.h"
#include "intercept/patch.h"
#include "names/framework.h"
#include "names/torch/torch.h"

struct task {
    void (*work)(void *data);
    void *data;
    uint64_t scope;
};

static void start_team(void (*work)(void *data), void *data, unsigned threads, unsigned flags);

static struct patch parallel = {"GOMP_parallel", (void *)start_team};

static void join_scope(uint64_t scope, const void *token)
{
    ENTER(thread);
    if (thread)
        framework_scope_resume(thread, scope, token);
}

static void work_in_scope(void *context)
{
    const struct task *task = context;

    join_scope(task->scope, task);
    task->work(task->data);
    framework_end(task);
}

static uint64_t current_scope(void)
{
    ENTER(thread);
    return thread ? framework_scope_handle(thread) : 0;
}

static void start_team(void (*work)(void *data), void *data, unsigned threads, unsigned flags)
{
    struct task task = {work, data, current_scope()};

    ((__typeof__(&start_team))parallel.real)(task.scope ? work_in_scope : work, task.scope ? &task : data,
                                             threads, flags);
}

void torch_follow_workers(void *library)
{
    static struct patches patches = {&parallel, 1};

    patches_apply(&patches, library);
}

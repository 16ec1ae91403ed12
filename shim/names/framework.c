#include "names/framework.h"

#include "account/enter.h"
#include "account/progress.h"
#include "account/scopes.h"
#include "account/steps.h"

void framework_begin(struct op_name name, const void *token)
{
    ENTER(thread);
    if (thread)
        framework_scope_begin(thread, name, token);
}

void framework_end(const void *token)
{
    ENTER(thread);
    if (thread)
        framework_scope_end(thread, token);
}

void framework_step(unsigned rule)
{
    ENTER(thread);
    if (thread)
        progress_boundary(rule);
}

bool framework_steps_count(unsigned rule)
{
    ENTER(thread);
    return thread && steps_heed(rule);
}

#include "names/ranges.h"

#include "account/enter.h"
#include "account/thread.h"
#include "base/options.h"
#include "ledger/store.h"
#include "names/framework.h"
#include "names/source.h"

/* Inside an operator, a library's ranges would split its scratch from its output. */
static bool ranges_count(void)
{
    ENTER(thread);
    return thread && options.frameworks && !op_row(thread->op)->in_operator;
}

void range_push(const void *domain, const char *name)
{
    void (*open_enclosing)(void) = LOAD(open_enclosing_scopes);

    if (!ranges_count())
        return;
    if (open_enclosing)
        open_enclosing();
    framework_begin((struct op_name){OP_RANGE, name && *name ? name : "(unnamed)"}, domain);
}

void range_pop(const void *domain)
{
    if (ranges_count())
        framework_end(domain);
}

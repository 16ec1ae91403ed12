/* ROCTx ranges, from its library's exports. */
#include "base/text.h"
#include "intercept/entries.h"
#include "names/ranges.h"
#include "names/source.h"

static void each_entry(entry_visitor *visit, void *context);

static struct api_library roctx = {TEXTS("libroctx64*", "librocprofiler-sdk-roctx*")};
static struct entry_table entries = {TEXTS("roctx"), &roctx, each_entry, -1};

ENTRY_WRAPPERS(entries, roctxRangePushA, false, (const char *name), (name), , range_push(&entries, name))
ENTRY_WRAPPERS(entries, roctxRangePop, false, (void *ignored), (ignored), range_pop(&entries), )

static void each_entry(entry_visitor *visit, void *context)
{
    VISIT_ENTRY(roctxRangePushA, NULL)
    VISIT_ENTRY(roctxRangePop, NULL)
}

static void *answer(void *library, const char *symbol, bool *hidden)
{
    return entries_answer_lookup(&entries, library, symbol, hidden);
}

const struct name_source roctx_source = {.answer = answer};

#include "account/spans.h"

#include "account/bounded.h"
#include "ledger/store.h"

static struct bounded_table spans;

void spans_start(void)
{
    spans = (struct bounded_table){0};
}

void spans_offer(const struct ledger_span *span)
{
    store.header->process.spans_seen++;
    bounded_add(&spans, TABLE_SPAN, span);
}

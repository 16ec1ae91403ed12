#include "apis/toy/toy.h"
#include "base/text.h"
#include "ledger/layout.h"

void toy_describe(const char *name, struct device_facts *facts)
{
    *facts = (struct device_facts){.api = "toy", .type = DEVICE_DISCRETE};
    TEXT_SET(facts->name, "%s", name);
}

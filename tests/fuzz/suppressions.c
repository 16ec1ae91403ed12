#include "analysis/suppressions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) rules = suppressions_new();
    g_autoptr(GError) error = NULL;
    g_autofree struct finding *finding = finding_new(FINDING_LEAK, NULL, "");

    finding->object = "event";
    finding->op = "a/b";
    finding->stack = stack_push(
        NULL, frame_intern((struct frame){.symbol = "_ZN1a1bEv", .module = "/lib/a.so", .file = "a.cc"}));
    if (suppressions_parse(rules, "input", (const char *)data, size, &error))
        suppressions_apply(rules, finding);
    return 0;
}

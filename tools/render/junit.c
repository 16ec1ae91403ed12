#include "render/text.h"

/* CI servers follow a test by its name, so that holds nothing that changes from run to run. Only
 * a repeat gets a number. */
static const char *case_name(const struct finding *finding, GHashTable *uses)
{
    const char *name =
        *finding->op ? text_printf("%s: %s", finding->op, finding->object) : finding_kind_text(finding->kind);
    const char *key = text_printf("%d %s", finding->kind, name);
    guint use = GPOINTER_TO_UINT(g_hash_table_lookup(uses, key)) + 1;

    g_hash_table_insert(uses, (void *)key, GUINT_TO_POINTER(use));
    return use > 1 ? text_printf("%s (%u)", name, use) : name;
}

static void print_case(FILE *out, const struct finding *finding, GHashTable *uses)
{
    g_autofree char *details = NULL;
    size_t size;
    struct terminal terminal = {open_memstream(&details, &size), 0, false};
    const char *element = finding->kind == FINDING_NO_VERDICT ? "error" : "failure";

    print_finding(&terminal, finding, true);
    fclose(terminal.out);

    g_autofree char *xml =
        g_markup_printf_escaped("    <testcase classname=\"memprof.%s\" name=\"%s\">\n      <%s "
                                "message=\"%s\">%s</%s>\n    </testcase>\n",
                                finding_kind_text(finding->kind), printable(case_name(finding, uses)),
                                element, printable(finding->message), details, element);
    fputs(xml, out);
}

void print_junit(FILE *out, const struct check *check)
{
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    guint errors = 0;

    EACH_POINTER(struct finding, note, check->notes)
        errors += note->kind == FINDING_NO_VERDICT;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"memprof check\" "
            "tests=\"%u\" failures=\"%u\" errors=\"%u\">\n",
            MAX(check->findings->len + errors, 1), check->findings->len, errors);
    EACH_POINTER(struct finding, finding, check->findings)
        print_case(out, finding, uses);
    EACH_POINTER(struct finding, note, check->notes)
        if (note->kind == FINDING_NO_VERDICT)
            print_case(out, note, uses);
    if (check->outcome == OUTCOME_PASS)
        fputs("    <testcase classname=\"memprof\" name=\"every rule holds\"/>\n", out);
    fputs("  </testsuite>\n</testsuites>\n", out);
}

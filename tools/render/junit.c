#include "render/text.h"

static void print_case(FILE *out, const struct finding *finding, guint number)
{
    g_autofree char *details = NULL;
    size_t size;
    struct terminal terminal = {open_memstream(&details, &size), 0, false};
    const char *element = finding->kind == FINDING_NO_VERDICT ? "error" : "failure";

    print_finding(&terminal, finding, true);
    fclose(terminal.out);

    g_autofree char *xml =
        g_markup_printf_escaped("    <testcase classname=\"memprof.%s\" name=\"%u %s\">\n      <%s "
                                "message=\"%s\">%s</%s>\n    </testcase>\n",
                                finding_kind_text(finding->kind), number, printable(finding->op), element,
                                printable(finding->message), details, element);
    fputs(xml, out);
}

void print_junit(FILE *out, const struct check *check)
{
    guint errors = 0;

    EACH_POINTER(struct finding, note, check->notes)
        errors += note->kind == FINDING_NO_VERDICT;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"memprof check\" "
            "tests=\"%u\" failures=\"%u\" errors=\"%u\">\n",
            MAX(check->findings->len + errors, 1), check->findings->len, errors);
    EACH_POINTER(struct finding, finding, check->findings)
        print_case(out, finding, finding_index + 1);
    EACH_POINTER(struct finding, note, check->notes)
        if (note->kind == FINDING_NO_VERDICT)
            print_case(out, note, note_index + 1);
    if (check->outcome == OUTCOME_PASS)
        fputs("    <testcase classname=\"memprof\" name=\"every rule holds\"/>\n", out);
    fputs("  </testsuite>\n</testsuites>\n", out);
}

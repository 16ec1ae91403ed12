#include "render/text.h"

#include <stdlib.h>

enum { FINDING_FRAMES = 24, FINDINGS_SHOWN = 100, NOTES_SHOWN = 8, CHANGE_FRAMES = 4 };

static const char *advice_for(const struct finding *finding)
{
    if (finding->kind == FINDING_GROWTH)
        return "Free these as each step ends, or put a bound on what keeps them.";
    if (finding->kind != FINDING_LEAK)
        return NULL;
    if (finding->indirect)
        return "Fix the direct leaks first; this may go with them.";
    if (strcmp(finding->object, "block") == 0)
        return "Nothing pointed to it at exit: free it before the last pointer is dropped.";
    return finding->retains[0] ? "Match each retain below with a release."
                               : "Release or destroy it when it is no longer needed.";
}

static void print_labelled_stack(const struct terminal *terminal, const char *label,
                                 const struct stack *stack)
{
    if (!stack)
        return;
    say(terminal, DIM, 4, "    %s", label);
    print_stack(terminal, stack, FINDING_FRAMES);
}

void print_finding(const struct terminal *terminal, const struct finding *finding, bool with_process)
{
    say(terminal, RED, 4, "%s: %s", finding_kind_text(finding->kind), finding->message);
    if (with_process && *finding->process)
        say(terminal, PLAIN, 4, "    In %s.", finding->process);
    if (advice_for(finding))
        say(terminal, PLAIN, 4, "    %s", advice_for(finding));
    print_labelled_stack(terminal,
                         finding->kind <= FINDING_GROWTH ? "made at:" : "the largest site:", finding->stack);
    print_labelled_stack(terminal, "keeps alive the storage made at:", finding->held);
    for (size_t i = 0; i < RETAIN_LIMIT; i++)
        print_labelled_stack(terminal, "retained, and not released, at:", finding->retains[i]);
}

/* The rest of a forgotten device follows from that one mistake. */
static void print_root_cause(const struct terminal *terminal, const struct check *check)
{
    const struct finding *first = NULL;
    int64_t count = 0;

    EACH_POINTER(struct finding, finding, check->findings) {
        if (finding->owner && strcmp(finding->owner_object, "device") == 0 &&
            (!first || finding->owner == first->owner)) {
            first = first ? first : finding;
            count += finding->count;
        }
    }
    if (!first)
        return;
    say(terminal, RED, 4,
        "Root cause: a device was never destroyed, and %s of the objects below belong to it.",
        count_text(count));
    print_labelled_stack(terminal, "the device was made at:", first->owner);
    fputc('\n', terminal->out);
}

static void print_check_notes(const struct terminal *terminal, const struct check *check)
{
    int64_t counts[FINDING_KINDS] = {0};

    EACH_POINTER(struct finding, note, check->notes)
        if (counts[note->kind]++ < NOTES_SHOWN && note->kind != FINDING_HELPER_LEAK)
            say(terminal, note->kind == FINDING_NO_VERDICT ? YELLOW : PLAIN, 6, "%s: %s",
                note->kind == FINDING_NO_VERDICT ? "No verdict" : "Note", note->message);
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        if (counts[kind] > NOTES_SHOWN && kind != FINDING_HELPER_LEAK)
            say(terminal, DIM, 0, "… and %s of one kind; --json lists all.",
                counted_text(counts[kind] - NOTES_SHOWN, "more note"));
    if (counts[FINDING_HELPER_LEAK])
        say(terminal, PLAIN, 6,
            "Note: %s in shells and system tools that the run used did not count; --strict or --only counts "
            "them.",
            counted_text(counts[FINDING_HELPER_LEAK], "host leak"));
    EACH_POINTER(struct suppression, rule, check->rules->suppressions)
        say(terminal, DIM, 6, "Suppression %s (%s:%u): %s", rule->text, rule->file, rule->line,
            rule->count
                ? text_printf("used for %s, %s", counted_text(rule->count, "object"), size_text(rule->bytes))
                : "unused");
}

void print_check(const struct terminal *terminal, const struct check *check)
{
    const char *processes =
        counted_text(MAX(check->summary->processes->len, check->summary->has_tensorflow), "profile");

    if (check->summary->main) {
        say(terminal, BOLD, 0, "%s", device_verdict(&check->summary->devices).text);
        fputc('\n', terminal->out);
    }
    print_root_cause(terminal, check);
    EACH_POINTER(struct finding, finding, check->findings) {
        if (finding_index == FINDINGS_SHOWN) {
            say(terminal, DIM, 0, "… and %s; --json lists all.",
                counted_text(check->findings->len - FINDINGS_SHOWN, "more finding"));
            break;
        }
        print_finding(terminal, finding, check->summary->processes->len > 1 || finding->rank >= 0);
        fputc('\n', terminal->out);
    }
    print_check_notes(terminal, check);
    if (check->outcome == OUTCOME_PASS)
        say(terminal, GREEN, 0, "PASS: every rule holds in %s.", processes);
    else if (check->outcome == OUTCOME_FAIL)
        say(terminal, RED, 0, "FAIL: %s in %s.", counted_text(check->findings->len, "finding"), processes);
    else
        say(terminal, YELLOW, 0, "INCOMPLETE: there is no verdict.");
}

void print_suppressions(FILE *out, const struct check *check)
{
    g_autoptr(GHashTable) printed = g_hash_table_new(NULL, NULL);

    EACH_POINTER(struct finding, finding, check->findings) {
        const char *rule = suppression_for(finding);

        if (rule && g_hash_table_add(printed, (void *)rule))
            fprintf(out, "# %s\n%s\n", printable(finding->message), rule);
    }
}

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

static const char *change_text(int64_t old, int64_t new)
{
    return old == new ? "-" : text_printf("%s%s", new > old ? "+" : "", size_text(new - old));
}

static void add_change(struct table *table, const char *name, const struct tally *old,
                       const struct tally *new)
{
    table_cell(table, name);
    for (unsigned p = 0; p < PLACEMENTS; p++)
        for (unsigned tag = 0; tag < TAGS; tag++)
            table_cell(table, change_text(old->bytes[p][tag], new->bytes[p][tag]));
    table_cells(table, change_text(both(old->at_peak), both(new->at_peak)),
                change_text(both(old->live), both(new->live)), NULL);
}

void print_diff(const struct terminal *terminal, const struct diff *diff, size_t top)
{
    static const char *const columns[][2] = {{"", "op"},         {"host", "temp"},       {"host", "persist."},
                                             {"accel.", "temp"}, {"accel.", "persist."}, {"at", "peak"},
                                             {"", "live"}};
    struct table table = {0};

    if (diff->warning)
        say(terminal, YELLOW, 0, "Warning: %s", diff->warning);
    for (unsigned p = 0; p < PLACEMENTS && diff->old->main && diff->new->main; p++) {
        int64_t old = summary_peak(diff->old, p);
        int64_t new = summary_peak(diff->new, p);

        say(terminal, BOLD, 0, "%-17s %s to %s (%s)", p ? "Accelerator peak" : "Host peak", size_text(old),
            size_text(new), old == new ? "no change" : change_text(old, new));
    }
    heading(terminal, "Changes by op, new minus old",
            diff->ops->len ? "Temp and persistent are sums over the run." : "No change.");
    if (!diff->ops->len && !diff->sites->len)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        table_column(&table, columns[i][0], columns[i][1], 0);
    EACH_POINTER(struct change, change, diff->ops)
        if (change_index < top)
            add_change(&table, change->op, &change->old, &change->new);
    add_change(&table, "total", &diff->old->root.inclusive, &diff->new->root.inclusive);
    table_print(&table, terminal);
    print_omitted(terminal, top, diff->ops->len, "op");

    if (diff->sites->len)
        heading(terminal, "Changes by site", NULL);
    EACH_POINTER(struct change, change, diff->sites) {
        if (change_index == top)
            break;
        say(terminal, PLAIN, 4, "%s (%s): allocated %s, at peak %s, live %s", change->op, change->api,
            change_text(tally_bytes(&change->old), tally_bytes(&change->new)),
            change_text(both(change->old.at_peak), both(change->new.at_peak)),
            change_text(both(change->old.live), both(change->new.live)));
        print_stack(terminal, change->stack, CHANGE_FRAMES);
    }
    print_omitted(terminal, top, diff->sites->len, "site");
}

#include "analysis/runtimes.h"
#include "render/text.h"

enum { FINDING_FRAMES = 24, FINDINGS_SHOWN = 100, NOTES_SHOWN = 8, GROWTH_SHOWN_OF_LINE = 5 };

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
    if (finding_advice(finding))
        say(terminal, PLAIN, 4, "    %s", finding_advice(finding));
    if (finding->is_dwarfed)
        return;

    struct labelled_stack stacks[FINDING_STACK_LIMIT];

    for (size_t i = 0, count = finding_stacks(finding, stacks); i < count; i++)
        print_labelled_stack(terminal, stacks[i].label, stacks[i].stack);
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

/* The growth that one interpreted line has. */
struct growing_line {
    const struct frame *line;
    int64_t sites, shown;
    double bytes_per_step;
};

/* Made if it is new. NULL for a finding that is no growth, or has no line. */
static struct growing_line *line_of(GPtrArray *lines, const struct finding *finding)
{
    if (finding->kind != FINDING_GROWTH || !finding->line)
        return NULL;
    EACH_POINTER(struct growing_line, known, lines)
        if (known->line == finding->line)
            return known;
    g_ptr_array_add(lines, g_memdup2(&(struct growing_line){finding->line}, sizeof(struct growing_line)));
    return lines->pdata[lines->len - 1];
}

/* One kept object can hold blocks of hundreds of stacks, and the line that keeps it may have the fewest. */
static void print_growing_lines(const struct terminal *terminal, const struct check *check, GPtrArray *lines)
{
    bool is_crowded = false;
    bool keeps_graph = false;

    EACH_POINTER(const struct finding, finding, check->findings) {
        struct growing_line *line = line_of(lines, finding);

        if (!line)
            continue;
        line->bytes_per_step += finding->bytes_per_step;
        is_crowded |= ++line->sites > GROWTH_SHOWN_OF_LINE;
        keeps_graph |= stack_builds_autograd_graph(finding->stack);
    }
    if (!is_crowded)
        return;
    say(terminal, RED, 4, "Growth by line, with the first %d sites of each below; --json lists all.",
        GROWTH_SHOWN_OF_LINE);
    EACH_POINTER(const struct growing_line, line, lines)
        say(terminal, PLAIN, 6, "    %s %s: %s a step in %s", frame_place(line->line),
            frame_short_function(line->line), size_text(whole_number(MAX(line->bytes_per_step, 0))),
            counted_text(line->sites, "site"));
    if (keeps_graph)
        say(terminal, PLAIN, 4,
            "    Each step's autograd graph is kept, as by `total += loss`. Keep `loss.item()` or "
            "`loss.detach()`.");
    fputc('\n', terminal->out);
}

static void print_findings(const struct terminal *terminal, const struct check *check)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    guint shown = 0;

    print_growing_lines(terminal, check, lines);
    EACH_POINTER(struct finding, finding, check->findings) {
        struct growing_line *line = line_of(lines, finding);

        if (shown == FINDINGS_SHOWN || (line && line->shown++ >= GROWTH_SHOWN_OF_LINE))
            continue;
        print_finding(terminal, finding, check->summary->processes->len > 1 || finding->rank >= 0);
        fputc('\n', terminal->out);
        shown++;
    }
    if (shown < check->findings->len)
        say(terminal, DIM, 0, "… and %s; --json lists all.",
            counted_text(check->findings->len - shown, "more finding"));
}

static bool is_only_counted(enum finding_kind kind)
{
    return kind == FINDING_HELPER_LEAK || kind == FINDING_RUNTIME_LEAK || kind == FINDING_DOUBTFUL_LEAK;
}

static void print_check_notes(const struct terminal *terminal, const struct check *check)
{
    int64_t counts[FINDING_KINDS] = {0};

    EACH_POINTER(struct finding, note, check->notes)
        if (counts[note->kind]++ < NOTES_SHOWN && !is_only_counted(note->kind))
            say(terminal, note->kind == FINDING_NO_VERDICT ? YELLOW : PLAIN, 6, "%s: %s",
                note->kind == FINDING_NO_VERDICT ? "No verdict" : "Note", note->message);
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        if (counts[kind] > NOTES_SHOWN && !is_only_counted(kind))
            say(terminal, DIM, 0, "… and %s of one kind; --json lists all.",
                counted_text(counts[kind] - NOTES_SHOWN, "more note"));
    if (counts[FINDING_HELPER_LEAK])
        say(terminal, PLAIN, 6,
            "Note: %s in shells and system tools that the run used did not count; --strict or --only counts "
            "them.",
            counted_text(counts[FINDING_HELPER_LEAK], "host leak"));
    if (counts[FINDING_RUNTIME_LEAK])
        say(terminal, PLAIN, 6,
            "Note: %s that an interpreter or a framework made once, at import or first use, did not count; "
            "--strict counts them, and --json lists them.",
            counted_text(counts[FINDING_RUNTIME_LEAK], "leak"));
    if (counts[FINDING_DOUBTFUL_LEAK])
        say(terminal, PLAIN, 6,
            "Note: %s did not count, since code that memprof cannot see may have freed them; --json lists "
            "them.",
            counted_text(counts[FINDING_DOUBTFUL_LEAK], "host leak"));
    EACH_POINTER(struct suppression, rule, check->rules->suppressions)
        say(terminal, DIM, 6, "Suppression %s (%s:%u): %s", rule->text, rule->file, rule->line,
            rule->count
                ? text_printf("used for %s, %s", counted_text(rule->count, "object"), size_text(rule->bytes))
                : "unused");
}

static int by_kind_and_rate(gconstpointer first, gconstpointer second)
{
    const struct finding *a = *(struct finding *const *)first;
    const struct finding *b = *(struct finding *const *)second;

    return a->kind != b->kind
               ? (int)a->kind - (int)b->kind
               : (a->bytes_per_step < b->bytes_per_step) - (a->bytes_per_step > b->bytes_per_step);
}

void print_growth(const struct terminal *terminal, GPtrArray *findings)
{
    enum { SHOWN = 3 };
    size_t count = 0;

    g_ptr_array_sort(findings, by_kind_and_rate);
    EACH_POINTER(struct finding, finding, findings) {
        if (finding->kind != FINDING_GROWTH || count++ >= SHOWN)
            continue;
        if (count == 1)
            heading(terminal, "Growth", "`memprof check --growth` has the stacks.");
        say(terminal, YELLOW, 2, "%s", finding->message);
    }
    if (count > SHOWN)
        say(terminal, DIM, 0, "… and %s.", counted_text((int64_t)count - SHOWN, "more site"));
}

void print_check(const struct terminal *terminal, const struct check *check)
{
    const char *processes =
        counted_text(MAX(check->summary->processes->len, check->summary->has_traces), "profile");

    if (check->summary->processes->len) {
        say(terminal, BOLD, 0, "%s", device_verdict(&check->summary->devices).text);
        fputc('\n', terminal->out);
    }
    print_root_cause(terminal, check);
    print_findings(terminal, check);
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

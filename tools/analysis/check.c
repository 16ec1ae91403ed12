#include "analysis/check.h"

#include "analysis/coverage.h"
#include "analysis/limits.h"
#include "analysis/notes.h"
#include "analysis/runtimes.h"
#include "analysis/stepless.h"

void check_start(struct check *check, const struct rules *rules, struct summary *summary)
{
    *check = (struct check){rules,
                            summary,
                            NULL,
                            g_ptr_array_new_with_free_func(g_free),
                            g_ptr_array_new_with_free_func(g_free),
                            .programs = g_hash_table_new(NULL, NULL),
                            .untouched = g_array_new(false, false, sizeof(struct untouched)),
                            .warm_unix_nanos = UINT64_MAX,
                            .rises = g_array_new(false, false, sizeof(struct rise))};
    if (rules->op_limits->len || (rules->baseline && !summary_has_names(rules->baseline))) {
        check->plain = summary_new();
        check->plain->grouping = OPS_PLAIN;
        check->plain->with_sites = true;
        check->plain->as_format_1 = rules->baseline && rules->baseline->format == 1;
    }
}

void check_clear(struct check *check)
{
    g_ptr_array_unref(check->findings);
    g_ptr_array_unref(check->notes);
    g_hash_table_unref(check->programs);
    g_array_unref(check->untouched);
    g_array_unref(check->rises);
    g_clear_pointer(&check->plain, summary_free);
}

static void check_leaks(struct check *check, const struct profile *profile)
{
    const struct process *process = &profile->process;

    if (process->ending != ENDING_EXIT) {
        check->without_exit_handlers++;
        if (profile_used_device_api(profile) && profile_is_complete(profile))
            check_lacks(check, text_printf("%s used a device and %s, so its leaks are unknown.",
                                           profile->label, ending_text(profile)));
        return;
    }
    check->leak_verdicts[profile_whose(profile)]++;
    if (check->rules->host_leaks && !process->host_scanned && !process->sample_interval &&
        !profile_has_gap(profile, GAP_HOST_OFF) && !profile_has_gap(profile, GAP_OWN_MALLOC) &&
        !profile_has_gap(profile, GAP_CONFINED))
        check_lacks(
            check,
            text_printf(
                "%s could not be scanned for host leaks: it had no memory or descriptor left, or no /proc.",
                profile->label));
    if (check->rules->device_leaks && !process->host_scanned && profile_used_device_api(profile))
        check_remark(
            check,
            "With no scan of host memory, an unreleased context, queue, program, instance or device is "
            "a note; --strict fails it.");
    find_leaks(profile, check->rules->host_leaks, check->rules->device_leaks, check->findings);
}

static const char *too_few_steps(const struct check *check, const char *who, uint64_t steps)
{
    return text_printf("%s had %s, and --growth needs %s. Run it for longer, lower --warmup, or mark steps "
                       "with memprof_step() or MEMPROF_STEP.",
                       who, counted_text((int64_t)steps, "step"),
                       count_text((int64_t)growth_steps_needed(check->rules->warmup)));
}

static void check_growth(struct check *check, const struct profile *profile)
{
    const struct steps *steps = &profile->steps;

    check->most_steps = MAX(check->most_steps, steps->count);
    if (steps->count >= growth_steps_needed(check->rules->warmup)) {
        check->growth_verdicts++;
        stepless_note_warmup(check, profile);
        stepless_check_other_calls(check, profile);
        find_growth(profile, check->rules, check->findings);
    } else if (profile->process.launches || (steps->count && steps->rule != STEP_TIME)) {
        check_lacks(check, too_few_steps(check, profile->label, steps->count));
    } else if (profile->format > 1 && (profile->has_calls || profile_whose(profile) == IN_SUBJECT)) {
        stepless_add(check, profile);
    }
}

void check_add(struct profile *profile, void *context)
{
    struct check *check = context;
    const struct rules *rules = check->rules;
    bool leaks = rules->host_leaks || rules->device_leaks;

    /* These two first, since counting mappings by their resident bytes changes the profile. */
    budgets_note_untouched(check, profile);
    if (check->plain) {
        check->plain->software_is_host = check->summary->software_is_host;
        check->plain->mappings_by_resident_bytes =
            check->summary->mappings_by_resident_bytes && !check->plain->as_format_1;
        summary_add(profile, check->plain);
    }
    summary_add(profile, check->summary);
    if (!profile->is_run) {
        if (leaks || rules->growth || rules->max_rss >= 0 || rules->require_gpu || rules->required_devices)
            check_lacks(check, "A TensorFlow file records no leaks, steps, RSS or devices. Other budgets and "
                               "--baseline work on it.");
        return;
    }
    check->has_subject |= profile_whose(profile) == IN_SUBJECT;
    g_hash_table_add(check->programs, (void *)text_intern(profile_program(profile)));
    require_records(check, profile);
    if (leaks)
        check_leaks(check, profile);
    if (rules->growth)
        check_growth(check, profile);
}

/* Shells and system tools leave memory to the exit on purpose, and are not what is under test
 * when the run has anything else in it. */
static bool is_helper(const struct check *check, enum whose whose)
{
    if (check->rules->strict || check->rules->names_processes || whose == IN_SUBJECT)
        return false;
    return check->has_subject || (whose == IN_WRAPPER && g_hash_table_size(check->programs) > 1);
}

/* Root causes first: a device or context, then the instance, and last what only other leaks hold. */
static int importance_of(const struct finding *finding)
{
    enum { INDIRECT, ORDINARY, INSTANCE, OWNER };

    if (finding->indirect)
        return INDIRECT;
    if (!finding->long_lived)
        return ORDINARY;
    if (strcmp(finding->object, "device") == 0 || strcmp(finding->object, "context") == 0)
        return OWNER;
    return strcmp(finding->object, "instance") == 0 ? INSTANCE : ORDINARY;
}

static int by_importance(gconstpointer first, gconstpointer second)
{
    const struct finding *a = *(struct finding *const *)first;
    const struct finding *b = *(struct finding *const *)second;

    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    if (importance_of(a) != importance_of(b))
        return descending(importance_of(a), importance_of(b));
    if (a->bytes != b->bytes)
        return descending(a->bytes, b->bytes);
    return a->count != b->count ? descending(a->count, b->count) : strcmp(a->message, b->message);
}

/* The processes that have direct leaks of each sort. */
struct direct_leaks {
    GHashTable *counted, *suppressed, *runtimes;
};

static bool is_lost_block(const struct finding *finding)
{
    return finding->kind == FINDING_LEAK && strcmp(finding->object, "block") == 0;
}

/* Every indirect leak hangs from a direct one, so it shares the fate that all of those have. */
static bool follows(const struct direct_leaks *direct, GHashTable *others, const struct finding *finding)
{
    return finding->indirect && g_hash_table_contains(others, finding->process) &&
           !g_hash_table_contains(direct->counted, finding->process);
}

/* Settles its kind. False if it is suppressed. */
static bool sift(const struct check *check, const struct direct_leaks *direct, struct finding *finding)
{
    bool is_direct = is_lost_block(finding) && !finding->indirect;

    if (finding->kind == FINDING_KEPT && check->rules->strict)
        finding->kind = FINDING_LEAK;
    if (finding->kind == FINDING_LEAK && is_helper(check, finding->whose))
        finding->kind = FINDING_HELPER_LEAK;

    bool suppressed = suppressions_apply(check->rules->suppressions, finding) ||
                      follows(direct, direct->suppressed, finding);
    bool is_runtimes = finding->kind == FINDING_LEAK && !check->rules->strict &&
                       (!finding->is_users ||
                        (follows(direct, direct->runtimes, finding) && finding->bytes <= RUNTIME_LEAK_LIMIT));

    if (is_runtimes)
        finding->kind = FINDING_RUNTIME_LEAK;
    if (is_direct)
        g_hash_table_add(suppressed    ? direct->suppressed
                         : is_runtimes ? direct->runtimes
                                       : direct->counted,
                         (void *)finding->process);
    return !suppressed;
}

static void sift_findings(struct check *check)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) suppressed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) runtimes = g_hash_table_new(NULL, NULL);
    gsize count;

    g_ptr_array_sort(check->findings, by_importance);
    g_autofree struct finding **all = (struct finding **)g_ptr_array_steal(check->findings, &count);
    for (gsize i = 0; i < count; i++) {
        if (sift(check, &(struct direct_leaks){counted, suppressed, runtimes}, all[i]))
            g_ptr_array_add(all[i]->kind <= FINDING_DEVICE ? check->findings : check->notes, all[i]);
        else
            g_free(all[i]);
    }
    g_ptr_array_sort(check->findings, by_importance);
}

static const char *line_key(const struct finding *finding)
{
    return text_printf("%u %s %s", finding->pid, finding_source(finding), finding->line->file);
}

/* One kept object is often several blocks. Once its line fails, the small ones' stacks would tell nothing
 * new, and nor would a longer run for their sake. The findings are in order of importance. */
static void fold_growing_lines(struct check *check)
{
    enum { DWARFED_BY = 100 };
    g_autoptr(GHashTable) growing = g_hash_table_new(g_str_hash, g_str_equal);

    EACH_POINTER(struct finding, finding, check->findings) {
        if (finding->kind != FINDING_GROWTH || !finding->line)
            continue;

        const struct finding *first = g_hash_table_lookup(growing, line_key(finding));

        if (first)
            finding->is_dwarfed = strcmp(finding->api, "host") == 0 &&
                                  DWARFED_BY * finding->bytes_per_step < first->bytes_per_step;
        else
            g_hash_table_insert(growing, (void *)line_key(finding), finding);
    }
    for (guint i = check->notes->len; i-- > 0;) {
        const struct finding *note = check->notes->pdata[i];

        if (note->kind == FINDING_SMALL_GROWTH && note->line &&
            g_hash_table_contains(growing, line_key(note)))
            g_ptr_array_remove_index(check->notes, i);
    }
}

/* A helper's scan can fail nothing, so it is none. Format 1 keeps its verdicts. */
static bool has_leak_verdict(const struct check *check)
{
    for (enum whose whose = 0; whose < PROCESS_KINDS; whose++)
        if (check->leak_verdicts[whose] && (check->summary->format < 2 || !is_helper(check, whose)))
            return true;
    return false;
}

static void require_some_verdict(struct check *check)
{
    const struct rules *rules = check->rules;
    bool leaks = rules->host_leaks || rules->device_leaks;

    if (check->outcome == OUTCOME_PASS && leaks && !has_leak_verdict(check))
        check_lacks(check, check->leak_verdicts[IN_WRAPPER] || check->leak_verdicts[IN_SYSTEM_PROGRAM]
                               ? "Only shells and system tools ran their exit handlers, so nothing else has "
                                 "a leak verdict. If they are what is under test, give --strict or --only."
                               : "No process ran its exit handlers (each ended by _exit, exec or a "
                                 "signal), so none has a leak verdict.");
    else if (leaks && check->without_exit_handlers && check->outcome == OUTCOME_PASS)
        check_remark(check,
                     text_printf("No leak verdict for %s that did not run exit handlers, as shells do not.",
                                 counted_text(check->without_exit_handlers, "process")));
    if (rules->growth && check->summary->sample_interval)
        check_remark(check,
                     "Sampling hides host growth that is within its error; a longer run or a smaller --host "
                     "sample:BYTES shows more.");
    if (check->growth_verdicts)
        stepless_finish(check);
    if (check->outcome == OUTCOME_PASS && rules->growth && !check->growth_verdicts)
        check_lacks(check, too_few_steps(check, "The run", check->most_steps));
}

void check_finish(struct check *check)
{
    summary_finish(check->summary);
    if (check->plain && !summary_has_names(check->summary) && !check->plain->as_format_1)
        g_clear_pointer(&check->plain, summary_free);
    if (check->plain)
        summary_finish(check->plain);
    if (check->summary->processes->len || check->summary->has_traces) {
        require_some_verdict(check);
        check_budgets(check);
        check_baseline(check);
        check_devices(check);
    }
    sift_findings(check);
    fold_growing_lines(check);
    EACH_POINTER(const char, note, check->summary->notes)
        check_remark(check, note);
    if (check->findings->len)
        check->outcome = OUTCOME_FAIL;
}

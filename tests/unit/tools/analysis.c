/* The analyses, on small models that are built in memory. */
#include "analysis/check.h"
#include "analysis/diff.h"
#include "analysis/peak.h"
#include "analysis/sorting.h"
#include "analysis/waste.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

enum { HEAP, DEVICE_MEMORY };

/* A process with a heap, and one GPU's memory. */
static struct profile *new_run(uint32_t pid, int64_t host_peak, int64_t device_peak)
{
    struct profile *run = profile_new("test.pb");
    const struct device *gpu = PROFILE_ADD_INDEXED(
        run->devices, struct device, .name = text_intern("GPU"), .api = text_intern("opencl"), .uuid = "",
        .pci = "", .type = DEVICE_DISCRETE, .opened = true, .peak = device_peak);

    run->is_run = run->process.started = run->process.host_scanned = true;
    run->process.pid = pid;
    run->process.peak[PLACEMENT_HOST] = host_peak;
    run->process.peak[PLACEMENT_ACCELERATOR] = device_peak;
    PROFILE_ADD_INDEXED(run->spaces, struct space, .name = text_intern("malloc"), .api = "host",
                        .object = "block");
    PROFILE_ADD_INDEXED(run->spaces, struct space, .name = text_intern("device"), .api = "opencl",
                        .object = "memory", .placement = PLACEMENT_ACCELERATOR, .device = gpu);
    return run;
}

static const struct op *add_scope(struct profile *run, const struct op *parent, const char *name,
                                  int64_t nanos, int64_t host_peak)
{
    return PROFILE_ADD_INDEXED(run->ops, struct op, .parent = parent, .name = text_intern(name),
                               .path = parent ? text_printf("%s/%s", parent->path, name) : text_intern(name),
                               .type = "", .kind = OP_SCOPE, .calls = 1, .host_nanos = nanos,
                               .peak = {host_peak});
}

/* One allocation by `function`, under main, that is live at the peak and then freed. */
static struct site *add_site(struct profile *run, int space, const struct op *op, const char *function,
                             int64_t bytes)
{
    const char *const names[] = {"main", function};
    const struct stack *stack = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        stack = stack_push(stack, frame_intern((struct frame){.symbol = text_intern(names[i]),
                                                              .module = text_intern("/app"),
                                                              .file = text_intern("")}));
    return PROFILE_ADD_INDEXED(run->sites, struct site, .stack.stack = stack,
                               .space = run->spaces->pdata[space], .op = op, .name = "", .allocs = 1,
                               .bytes = bytes, .peak_bytes = bytes, .at_peak = bytes,
                               .at_device_peak = bytes);
}

static struct summary *summarize(struct profile *first, struct profile *second)
{
    struct summary *summary = summary_new();

    summary->with_sites = true;
    summary_add(first, summary);
    if (second)
        summary_add(second, summary);
    summary_finish(summary);
    return summary;
}

static const struct op_row *op_named(const struct summary *summary, const char *path)
{
    const struct op_row *op = rows_find(&summary->ops, text_intern(path), NULL);

    assert_non_null(op);
    return op;
}

/* The outcome, and in `first` the first finding's bytes. */
static enum outcome judge(struct profile *run, struct rules rules, int64_t *first)
{
    g_autoptr(Summary) summary = summary_new();
    struct check check;

    check_start(&check, &rules, summary);
    check_add(run, &check);
    check_finish(&check);
    *first = check.findings->len ? ((struct finding *)check.findings->pdata[0])->bytes : 0;
    check_clear(&check);
    rules_clear(&rules);
    return check.outcome;
}

TEST(an_op_includes_those_under_it)
{
    g_autoptr(Profile) run = new_run(1, 130, 0);
    const struct op *outer = add_scope(run, NULL, "outer", 9000, 130);

    add_site(run, HEAP, outer, "f", 100)->persistent_bytes = 40;
    add_site(run, HEAP, add_scope(run, outer, "inner", 2000, 30), "g", 30);

    g_autoptr(Summary) summary = summarize(run, NULL);
    const struct op_row *row = op_named(summary, "outer");

    assert_int_equal(tally_of(&row->row.self, TEMP), 60);
    assert_int_equal(tally_of(&row->inclusive, TEMP), 90);
    assert_int_equal(tally_of(&row->inclusive, PERSISTENT), 40);
    assert_int_equal(tally_of(&row->row.self, MICROS), 7);
    assert_int_equal(tally_of(&row->inclusive, MICROS), 9);
    assert_true(tally_of(&row->inclusive, PEAK_MOST) == 130 && tally_peak_is_exact(&row->inclusive));
}

TEST(processes_add_their_sums_and_not_their_peaks)
{
    g_autoptr(Profile) small = new_run(1, 100, 0);
    g_autoptr(Profile) large = new_run(2, 700, 0);

    add_site(small, HEAP, NULL, "f", 100);
    add_site(large, HEAP, NULL, "f", 700);

    g_autoptr(Summary) summary = summarize(small, large);
    const struct tally *tally = &op_named(summary, "f")->row.self;

    assert_true(tally_bytes(tally) == 800 && tally_of(tally, AT_PEAK) == 700 && tally_of(tally, CALLS) == 2);
    assert_true(summary_peak(summary, PLACEMENT_HOST) == 700 && summary->main == large &&
                summary->sites.all->len == 1);
}

static const char *first_by(struct summary *summary, const char *column)
{
    summary_sort(summary, column);
    return ((struct row *)summary->ops.all->pdata[0])->title;
}

TEST(each_sort_name_orders_by_its_own_column)
{
    g_autoptr(Profile) run = new_run(1, 1000, 50);
    struct site *churn = add_site(run, HEAP, NULL, "churn", 5000);

    *churn = (struct site){churn->index, churn->stack,  churn->space,     .name = "",
                           .allocs = 50, .bytes = 5000, .peak_bytes = 100};
    add_site(run, HEAP, NULL, "large", 1000);
    add_site(run, DEVICE_MEMORY, NULL, "buffer", 50);

    g_autoptr(Summary) summary = summarize(run, NULL);

    assert_string_equal(first_by(summary, "at-peak"), "large");
    assert_string_equal(first_by(summary, "allocs"), "churn");
    assert_string_equal(first_by(summary, "peak"), "large");
    assert_string_equal(first_by(summary, "host-temp"), "churn");
    assert_string_equal(first_by(summary, "accelerator-temp"), "buffer");
    assert_string_equal(first_by(summary, "name"), "buffer");
}

TEST(a_peak_that_is_only_bounded_gives_no_verdict_between_its_bounds)
{
    static const struct {
        int64_t limit;
        enum outcome outcome;
    } cases[] = {
        {99, OUTCOME_FAIL}, {100, OUTCOME_INCOMPLETE}, {159, OUTCOME_INCOMPLETE}, {160, OUTCOME_PASS}};
    g_autoptr(Profile) run = new_run(1, 1000, 0);
    int64_t bytes;

    add_site(run, HEAP, NULL, "f", 100)->at_peak = 0;
    add_site(run, HEAP, NULL, "f", 60)->at_peak = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct rules rules = rules_none();

        g_array_append_vals(rules.op_limits, &(struct op_limit){"f", PLACEMENT_HOST, cases[i].limit}, 1);
        assert_int_equal(judge(run, rules, &bytes), cases[i].outcome);
    }
}

static enum outcome judge_growth(int64_t (*held_after)(uint64_t step), int64_t *bytes)
{
    g_autoptr(Profile) run = new_run(1, 0, 0);
    const struct site *site = add_site(run, HEAP, NULL, "f", 1 << 20);
    struct rules rules = rules_none();

    run->steps.rule = STEP_MARKER;
    run->steps.count = 40;
    for (uint64_t step = 0; step < run->steps.count; step++)
        g_array_append_vals(run->growth, &(struct growth_row){site, step, held_after(step), 1}, 1);
    rules.growth = true;
    return judge(run, rules, bytes);
}

static int64_t leak(uint64_t step)
{
    return 4096 * ((int64_t)step + 1);
}

static int64_t cache(uint64_t step)
{
    return leak(MIN(step, 15));
}

static int64_t sawtooth(uint64_t step)
{
    return leak(step % 7);
}

TEST(a_leak_grows_and_a_cache_or_a_sawtooth_does_not)
{
    int64_t bytes;

    assert_int_equal(judge_growth(leak, &bytes), OUTCOME_FAIL);
    assert_int_equal(bytes, 40 * 4096);
    assert_int_equal(judge_growth(cache, &bytes), OUTCOME_PASS);
    assert_int_equal(judge_growth(sawtooth, &bytes), OUTCOME_PASS);
}

TEST(leaks_of_one_stack_are_one_finding_and_a_killed_run_has_no_verdict)
{
    g_autoptr(Profile) run = new_run(1, 0, 0);
    struct rules rules = rules_none();
    int64_t bytes;

    for (int64_t size = 10; size <= 20; size += 10)
        PROFILE_ADD(run->leaks, struct leak, .site = add_site(run, HEAP, NULL, "f", size), .count = 1,
                    .bytes = size);
    rules.host_leaks = true;
    assert_int_equal(judge(run, rules, &bytes), OUTCOME_FAIL);
    assert_int_equal(bytes, 30);

    rules = rules_none();
    rules.host_leaks = true;
    run->process.ending = ENDING_SIGNAL;
    assert_int_equal(judge(run, rules, &bytes), OUTCOME_INCOMPLETE);
}

TEST(the_verdict_follows_launches_and_unwatched_apis)
{
    g_autoptr(Profile) run = new_run(1, 0, 0);
    g_autoptr(Summary) idle = summarize(run, NULL);

    g_ptr_array_add(run->process.unwatched_apis, "CUDA");
    g_autoptr(Summary) unknown = summarize(run, NULL);

    PROFILE_ADD_INDEXED(run->queues, struct queue, .device = run->devices->pdata[0], .name = "",
                        .launches = 3);
    g_autoptr(Summary) ran = summarize(run, NULL);

    assert_string_equal(device_verdict(&idle->devices).kind, "idle");
    assert_string_equal(device_verdict(&unknown->devices).kind, "unknown");
    assert_string_equal(device_verdict(&ran->devices).kind, "gpu");
}

TEST(a_diff_ranks_by_change_and_leaves_out_the_rest)
{
    g_autoptr(Profile) old = new_run(1, 0, 0);
    g_autoptr(Profile) new = new_run(1, 0, 0);

    add_site(old, HEAP, NULL, "same", 9000);
    add_site(new, HEAP, NULL, "same", 9000);
    add_site(old, HEAP, NULL, "gone", 500);
    add_site(new, HEAP, NULL, "added", 20);

    g_autoptr(Summary) before = summarize(old, NULL);
    g_autoptr(Summary) after = summarize(new, NULL);
    struct diff diff = diff_of(before, after);

    assert_true(diff.ops->len == 2 && diff.sites->len == 2);
    assert_string_equal(((struct change *)diff.ops->pdata[0])->op, "gone");
    diff_clear(&diff);
}

TEST(the_holders_of_a_peak_sum_to_it)
{
    g_autoptr(Profile) run = new_run(1, 1000, 0);

    add_site(run, HEAP, NULL, "f", 900);

    g_autoptr(Summary) summary = summarize(run, NULL);
    g_autoptr(GPtrArray) peaks = peaks_of(summary);
    const GArray *ops = ((struct peak *)peaks->pdata[0])->ops;

    assert_true(peaks->len == 1 && ops->len == 2);
    assert_int_equal(g_array_index(ops, struct holder, 0).bytes, 900);
    assert_int_equal(g_array_index(ops, struct holder, 1).bytes, 100);
}

TEST(freeing_after_the_last_use_takes_the_overlap_off_the_peak)
{
    g_autoptr(Profile) run = new_run(1, 0, 170);

    PROFILE_ADD(run->lifetimes, struct lifetime, add_site(run, DEVICE_MEMORY, NULL, "first", 100), 100, {1},
                {2}, {3}, {8}, .reads = 1, .died_step = 5);
    PROFILE_ADD(run->lifetimes, struct lifetime, add_site(run, DEVICE_MEMORY, NULL, "second", 70), 70, {4},
                {5}, {6}, {7}, .reads = 1, .died_step = 5);

    g_autoptr(GArray) all = waste_of(run);
    const struct waste *waste = &g_array_index(all, struct waste, 0);

    assert_true(all->len == 1 && waste->kind == WASTE_LATE && waste->saving == 70);
    assert_string_equal(waste->op, "first");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_op_includes_those_under_it),
        cmocka_unit_test(processes_add_their_sums_and_not_their_peaks),
        cmocka_unit_test(each_sort_name_orders_by_its_own_column),
        cmocka_unit_test(a_peak_that_is_only_bounded_gives_no_verdict_between_its_bounds),
        cmocka_unit_test(a_leak_grows_and_a_cache_or_a_sawtooth_does_not),
        cmocka_unit_test(leaks_of_one_stack_are_one_finding_and_a_killed_run_has_no_verdict),
        cmocka_unit_test(the_verdict_follows_launches_and_unwatched_apis),
        cmocka_unit_test(a_diff_ranks_by_change_and_leaves_out_the_rest),
        cmocka_unit_test(the_holders_of_a_peak_sum_to_it),
        cmocka_unit_test(freeing_after_the_last_use_takes_the_overlap_off_the_peak),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

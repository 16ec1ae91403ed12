#include "analysis/notes.h"

#include "ledger/ledger.h"

#define TAGGED_BY_AGE "a block is temp if it lived through under half of the run"

enum { NOTE_LIMIT = 40, UNEXPLAINED_RSS = 256 << 20, OUR_BYTES_PER_SITE = 256 };

void note_once(GPtrArray *notes, const char *text)
{
    text = notes->len < NOTE_LIMIT ? text_intern(text) : text_intern("More notes are left out.");
    if (!g_ptr_array_find(notes, text, NULL))
        g_ptr_array_add(notes, (void *)text);
}

const char *gap_text(const struct profile *profile, unsigned gap)
{
    static const char *const texts[] = {
        [GAP_OWN_MALLOC] = "The program has its own malloc, or the shim was not preloaded first, so its heap "
                           "is not recorded.",
        [GAP_HOST_OFF] = "Host memory is not recorded (MEMPROF_HOST=off).",
        [GAP_NO_MEMORY] =
            "One of memprof's tables was full or could not get memory, so some allocations are missing.",
        [GAP_LEDGER_DETACHED] = "The ledger file could not grow, so it lacks the later part of the run.",
        [GAP_CUT_STACKS] = "Some stacks are cut: they are deeper than 1,024 frames, or pass through code "
                           "with no unwind table.",
        [GAP_SCOPES_MERGED] =
            "There were too many scopes, or they nested too deeply; the rest count as their parents.",
        [GAP_NAMES_DROPPED] = "There were too many different object and kernel names; the rest are unnamed.",
        [GAP_THREADS_UNSTOPPED] = "Other threads could not be stopped for the leak scan (ptrace was "
                                  "refused), so a block held only in a register looks lost.",
        [GAP_NO_VULKAN_LAYER] = "The Vulkan loader did not load memprof's layer, so Vulkan memory is not "
                                "recorded. Check that the program keeps "
                                "XDG_DATA_DIRS, and that layers are not disabled.",
        [GAP_TIMING_PARTIAL] =
            "Some device work could not be timed, or its time counts for the label around it.",
        [GAP_FAILURES_DROPPED] = "Allocations failed at too many places; the later places are not listed.",
        [GAP_BAD_SETTING] = "A MEMPROF_ setting was not understood, and its default applied.",
        [GAP_MAPPING_MISSED] = "Some mmap calls or child processes are missing: the program had suspended a "
                               "thread that was inside memprof.",
        [GAP_PYTHON_UNKNOWN] =
            "This Python is of a version or build that memprof does not know, so stacks have only its C "
            "frames, and PyTorch's modules have no names. CPython 3.10 to 3.14 are known.",
        [GAP_FRAMEWORK_UNKNOWN] = "A framework is of a version or build that memprof does not know, so its "
                                  "ops and steps are not shown.",
        [GAP_ONNX_RUNTIME] = "ONNX Runtime does not show its nodes or the inside of its arena. With "
                             "enable_cpu_mem_arena and enable_mem_pattern off, and a build that has symbols, "
                             "tensors appear by operator type; what a run does not return counts as scratch.",
        [GAP_GGML] = "ggml's tensors are listed by name under --by space. It lets them overlap and never "
                     "frees them, so they have sizes but no lifetimes, and do not add up to their buffers.",
        [GAP_CONFINED] = "It confined itself with a seccomp filter that refuses system calls which memprof "
                         "needs, so the rest of its run may be missing.",
        [GAP_UNKNOWN_ALLOCATOR] =
            "It called a vendor's allocator that memprof does not know, so that memory is missing.",
        [GAP_DEVICE_BYPASSED] = "A library that was opened with RTLD_DEEPBIND or dlmopen may have made "
                                "device calls that memprof cannot see. Open it without those.",
    };

    if (gap == GAP_NO_MEMORY && profile->has_calls)
        return text_printf(
            "%s There is room for 2 million sites; --python off, or Python's own allocator, makes fewer.",
            texts[gap]);
    if (gap == GAP_CUT_STACKS && profile->format > 1)
        return text_printf("%s Their bytes count all the same.", texts[gap]);
    if (gap == GAP_BYPASSED)
        return text_printf("It opened %s with RTLD_DEEPBIND or dlmopen, so what that allocates and frees on "
                           "the host is not seen.",
                           profile->process.bypassing_library);

    return gap < G_N_ELEMENTS(texts)
               ? texts[gap]
               : "Something was not recorded, of a kind that this memprof does not know.";
}

const char *ending_text(const struct profile *profile)
{
    const struct process *process = &profile->process;
    const char *signal = sigabbrev_np(process->end_code);

    switch (process->ending) {
    case ENDING_RUNNING:
        return "is still running";
    case ENDING_EXIT:
        return text_printf("exited with status %d", process->end_code);
    case ENDING_RAW_EXIT:
        return "ended without running its exit handlers";
    case ENDING_EXEC:
        return text_printf("became %s", process->successor);
    case ENDING_EXEC_UNSEEN:
        return text_printf(
            "became %s, which did not load memprof (it is static or setuid, or LD_PRELOAD was cleared)",
            process->successor);
    case ENDING_SIGNAL:
        return signal ? text_printf("was killed by SIG%s", signal)
                      : text_printf("was killed by signal %d", process->end_code);
    default:
        return profile->format == 1 ? "was killed or crashed"
                                    : "ended unseen, by a signal or by a system call of its own";
    }
}

const char *steps_text(const struct profile *profile)
{
    static const char *const rules[] = {
        [STEP_WAIT] = "a wait for the device",     [STEP_PRESENT] = "a present",
        [STEP_MARKER] = "memprof_step()",          [STEP_CALL] = "the return of the model's outermost call",
        [STEP_OPTIMIZER] = "the optimizer's step", [STEP_MOVE_WAIT] = "a wait for copies or fills"};
    const struct steps *steps = &profile->steps;
    bool is_setting = steps->rule >= STEP_OP && steps->rule <= STEP_DISABLED;
    const char *rule = is_setting ? text_printf("MEMPROF_STEP=%s", steps->setting) : rules[steps->rule];

    if (!steps->count || !rule)
        return text_printf("no steps%s, so " TAGGED_BY_AGE, rule ? text_printf(" (%s)", rule) : "");
    return text_printf("%s, ended by %s%s", counted_text((int64_t)steps->count, "step"), rule,
                       steps->count < 2 + (steps->rule == STEP_MOVE_WAIT ? MOVE_WAITS_WITHOUT_TAGS : 0) &&
                               profile->format > 1
                           ? "; with so few, " TAGGED_BY_AGE
                           : "");
}

static bool is_worth_saying(const struct profile *profile, unsigned gap)
{
    if (gap == GAP_NO_VULKAN_LAYER)
        return profile->missed_vulkan;
    return profile_has_gap(profile, gap) && (gap != GAP_LEDGER_DETACHED || profile->from_ledger);
}

static void note_spaces(GPtrArray *notes, const struct profile *profile)
{
    EACH_POINTER(struct space, space, profile->spaces) {
        if (space->estimated && space->peak)
            note_once(notes,
                      text_printf("The sizes of %s are estimates: the API does not give them.", space->name));
        if (profile->format == 1 && space->role == ROLE_ALIAS && space->device &&
            space->device->type == DEVICE_DISCRETE)
            note_once(notes, "Host memory that a discrete GPU wraps is not in the totals, but the driver may "
                             "keep a copy of it on the device.");
    }
}

void notes_add(GPtrArray *notes, const struct profile *profile)
{
    if (!profile->is_run) {
        note_once(
            notes,
            "A TensorFlow file has sums for each op, and no stacks, run peak, timeline, steps or leaks. "
            "Its peak column is tfprof's: a sum of the peaks of each execution.");
        return;
    }

    const struct process *process = &profile->process;
    if (!profile_is_complete(profile))
        note_once(notes, text_printf("Incomplete: %s %s. The figures are those recorded until then.",
                                     profile->label, ending_text(profile)));
    for (unsigned gap = 0; gap < 32; gap++)
        if (is_worth_saying(profile, gap))
            note_once(notes, gap_text(profile, gap));
    if (*process->unknown_allocator)
        note_once(notes,
                  text_printf("The program asked its driver for %s, whose memory memprof cannot count.",
                              process->unknown_allocator));
    if (process->sample_interval)
        note_once(notes, text_printf("Host figures are estimates, from one sample in each %s allocated. "
                                     "Blocks of that size and more, and device memory, are exact.",
                                     size_text((int64_t)process->sample_interval)));
    if (*process->unwatched_child || (process->ending == ENDING_EXEC_UNSEEN && !process->started))
        note_once(
            notes,
            text_printf("%s ran without memprof: it is static or setuid, or its environment lacks LD_PRELOAD "
                        "(--follow puts that back).",
                        *process->unwatched_child ? process->unwatched_child : process->successor));
    note_spaces(notes, profile);
}

void notes_add_about_memory(GPtrArray *notes, const struct profile *profile)
{
    uint64_t accounted = (uint64_t)profile->process.peak_if_software_is_host[PLACEMENT_HOST];
    uint64_t rss = 0;

    for (size_t i = 0; i < profile->timeline.count; i++)
        rss = MAX(rss, profile->timeline.rss[i]);
    EACH_POINTER(struct space, space, profile->spaces)
        accounted += space->role == ROLE_DRIVER ? (uint64_t)space->peak : 0;
    /* An interpreter's stacks can make our own tables as large as the program. */
    rss = minus_or_zero(rss, profile->has_calls ? (uint64_t)profile->sites->len * OUR_BYTES_PER_SITE : 0);
    if (rss / 2 > accounted &&
        rss - accounted > (profile_used_device_api(profile) ? UNEXPLAINED_RSS : UNEXPLAINED_RSS / 4) &&
        !profile_has_gap(profile, GAP_HOST_OFF))
        note_once(notes,
                  text_printf("RSS reached %s%s, far above the %s accounted for. Look at mapped files, "
                              "static data, thread stacks, reservations "
                              "opened with mprotect, and memory that the allocator keeps.",
                              size_text((int64_t)rss), profile->has_calls ? " without memprof's own" : "",
                              size_text((int64_t)accounted)));
}

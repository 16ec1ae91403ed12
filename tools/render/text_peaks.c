/* Who held each peak, and what would lower it. */
#include "analysis/peak.h"
#include "analysis/waste.h"
#include "render/text.h"
#include "render/text_cells.h"

enum { HOLDER_FRAMES = 4, ADVICE_FRAMES = 8 };

static void print_holders(const struct terminal *terminal, const GArray *holders, int64_t whole, size_t top,
                          int frames)
{
    int64_t rest = whole;

    for (guint i = 0; i < MIN(holders->len, top); i++) {
        const struct holder *holder = &g_array_index(holders, struct holder, i);

        rest -= holder->bytes;
        say(terminal, PLAIN, 19, "%10s %6s  %s%s", size_text(holder->bytes),
            percent_text(holder->bytes, whole), holder->op,
            *holder->name ? text_printf(" \"%s\"", holder->name) : "");
        if (frames)
            print_stack(terminal, holder->stack, frames);
    }
    if (rest)
        say(terminal, PLAIN, 19, "%10s %6s  the rest", size_text(rest), percent_text(rest, whole));
}

static void print_holding_sites(const struct terminal *terminal, const struct peak *peak, size_t top)
{
    g_autoptr(GArray) holders = holders_folded(peak->holders);

    print_holders(terminal, holders, peak->bytes, top, HOLDER_FRAMES);
}

static void print_failure(const struct terminal *terminal, const struct failure *failure, size_t top)
{
    heading(terminal, text_printf("Failed allocation in %s: %s", failure->op, failure_text(failure)), NULL);
    if (failure->capacity)
        say(terminal, PLAIN, 2, "The heap has %s; its budget was %s.", size_text(failure->capacity),
            failure->budget ? size_text(failure->budget) : "not given by the driver");
    print_stack(terminal, failure->stack, ADVICE_FRAMES);
    say(terminal, DIM, 0, "Who held the rest:");
    print_holders(terminal, failure->holders, failure->live_bytes, top, 0);
}

void print_peaks(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    g_autoptr(GPtrArray) peaks = peaks_of(summary);

    EACH_POINTER(struct failure, failure, summary->devices.failures)
        if (failure_index < top)
            print_failure(terminal, failure, top);
    EACH_POINTER(struct peak, peak, peaks) {
        heading(terminal,
                text_printf("Peak on %s: %s%s", peak->placement == PLACEMENT_HOST ? "the host" : peak->name,
                            size_text(peak->bytes),
                            summary->processes->len > 1 ? text_printf(", in %s", peak->process) : ""),
                "Live at that moment, by op:");
        print_holders(terminal, peak->ops, peak->bytes, top, 0);
        if (peak->bound_bytes >= 0)
            say(terminal, PLAIN, 0, "The buffers and images that were bound then, in any memory, came to %s.",
                size_text(peak->bound_bytes));
        say(terminal, DIM, 0, "By site and name:");
        print_holding_sites(terminal, peak, top);
    }
}

void print_spikes(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    enum { SITES_OF_A_SPIKE = 3 };
    g_autoptr(GPtrArray) spikes = spikes_of(summary);

    EACH_POINTER(struct peak, spike, spikes) {
        if (spike_index == top)
            break;
        heading(terminal,
                text_printf("Spike on the %s at %s: %s%s", spike->name, time_text(spike->nanos),
                            size_text(spike->bytes),
                            summary->processes->len > 1 ? text_printf(", in %s", spike->process) : ""),
                NULL);
        print_holding_sites(terminal, spike, top == SIZE_MAX ? top : SITES_OF_A_SPIKE);
    }
    print_omitted(terminal, top, spikes->len, "spike");
}

void print_waste(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    const struct profile *profile = summary->at_highest[PLACEMENT_ACCELERATOR];
    g_autoptr(GArray) all = summary_waste(summary);

    heading(terminal, "Waste in accelerator memory",
            all->len ? "Ranked by what each fix, made alone, takes off the peak." : "None found.");
    for (guint i = 0; i < MIN(all->len, top); i++) {
        const struct waste *waste = &g_array_index(all, struct waste, i);

        fputc('\n', terminal->out);
        say(terminal, waste->kind == WASTE_UNKNOWN ? PLAIN : BOLD, 4, "%u. %s%s%s: %s", i + 1, waste->op,
            *waste->name ? text_printf(" \"%s\"", waste->name) : "",
            summary->processes->len > 1 ? text_printf(", in %s", waste->process) : "",
            waste_title(waste->kind));
        say(terminal, PLAIN, 4, "    %s%s%s. %s", size_text(waste->bytes),
            waste->kind == WASTE_IDLE_POOL
                ? ""
                : text_printf(" in %s (a sum)", counted_text(waste->count, "allocation")),
            waste->saving ? text_printf("; a fix takes %s%s off the peak",
                                        waste->saving_is_bound ? "up to " : "", size_text(waste->saving))
                          : "",
            waste_advice(waste->kind));
        print_stack(terminal, waste->stack, ADVICE_FRAMES);
    }
    print_omitted(terminal, top, all->len, "finding");
    if (profile && profile->process.lifetimes_dropped)
        say(terminal, YELLOW, 0, "The largest and the latest allocations were examined; %s were dropped.",
            count_text(profile->process.lifetimes_dropped));
    if (profile && profile->process.ending != ENDING_EXIT && profile->process.ending != ENDING_RAW_EXIT)
        say(terminal, YELLOW, 0,
            "The run did not reach its exit, so allocations that were still live were not examined.");
}

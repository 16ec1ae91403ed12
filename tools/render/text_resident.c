/* The parts of RSS. */
#include "analysis/resident.h"
#include "render/text.h"
#include "render/text_cells.h"

enum { PIN_FRAMES = 8 };

static const char *where_text(const struct summary *summary)
{
    return summary->processes->len > 1 ? text_printf(" in %s", summary->most_resident->label) : "";
}

void print_resident_line(const struct terminal *terminal, const struct summary *summary)
{
    if (!summary->most_resident)
        return;

    const struct resident *resident = &summary->most_resident->resident;
    const struct parts *parts = &resident->at_peak;
    bool is_near_peak = parts->rss >= resident->peak / 10 * 9;

    say(terminal, PLAIN, 14, "Resident      peak %s%s%s", size_text(resident->peak), where_text(summary),
        !parts->rss    ? ""
        : is_near_peak ? text_printf(": %s", parts_text(parts))
                       : text_printf("; when it was %s: %s", size_text(parts->rss), parts_text(parts)));
    if (resident_advice(resident))
        say(terminal, YELLOW, 14, "              %s", resident_advice(resident));
}

static void add_row(struct table *table, const char *name, const struct resident *resident, int64_t at_peak,
                    int64_t at_exit)
{
    table_cells(table, name, size_or_dash(at_peak), percent_text(at_peak, resident->at_peak.rss),
                size_or_dash(at_exit), percent_text(at_exit, resident->at_exit.rss), NULL);
}

void print_resident(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    const struct profile *profile = summary->most_resident;

    if (!profile || !profile->resident.at_peak.rss)
        return;

    const struct resident *resident = &profile->resident;
    struct table table = {0};

    heading(terminal, text_printf("Resident memory%s", where_text(summary)),
            text_printf("The highest reading was at %s, and the latest at %s. Private bytes are shared with "
                        "no other process.",
                        time_text(resident->at_peak.nanos), time_text(resident->at_exit.nanos)));
    table_column(&table, "", "part", 0);
    table_column(&table, "", "highest", 0);
    table_column(&table, "", "", 1);
    table_column(&table, "", profile_is_complete(profile) ? "at exit" : "latest", 0);
    table_column(&table, "", "", 1);
    for (unsigned part = 0; part < PARTS; part++)
        add_row(&table, part_name(part), resident, resident->at_peak.bytes[part],
                resident->at_exit.bytes[part]);
    add_row(&table, "RSS", resident, resident->at_peak.rss, resident->at_exit.rss);
    add_row(&table, "  private", resident, resident->at_peak.private_bytes, resident->at_exit.private_bytes);
    table_print(&table, terminal);
    if (resident->pin.site) {
        heading(terminal,
                text_printf("What pins %s of the free heap at exit", size_text(resident->pin.bytes)),
                "A heap shrinks only from its top. Keep long-lived blocks apart from short-lived ones, or "
                "call malloc_trim.");
        print_stack(terminal, site_stack(resident->pin.site), PIN_FRAMES);
    }
    if (summary->processes->len > 1)
        print_processes(terminal, summary, top);
}

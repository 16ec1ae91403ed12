#include "analysis/notes.h"
#include "cmd/command.h"
#include "render/text.h"

#include <unistd.h>

enum { HISTORY = 48, ROWS = 12 };

struct watch {
    struct summary *previous;
    gint64 previous_micros;
    uint64_t history[PLACEMENTS][HISTORY]; /* the latest last */
};

static int64_t rise_of(const struct op_row *op, const struct summary *previous)
{
    const struct op_row *before = previous ? rows_find(&previous->ops, op->row.title, NULL) : op;
    return tally_of(&op->row.self, LIVE) - (before ? tally_of(&before->row.self, LIVE) : 0);
}

static int by_rise(gconstpointer first, gconstpointer second, gpointer previous)
{
    const struct op_row *a = *(struct op_row *const *)first;
    const struct op_row *b = *(struct op_row *const *)second;
    int order = descending(rise_of(a, previous), rise_of(b, previous));

    return order ? order : descending(tally_of(&a->row.self, LIVE), tally_of(&b->row.self, LIVE));
}

static const char *rate_text(int64_t bytes, gint64 micros)
{
    return bytes ? text_printf("%s%s/s", bytes > 0 ? "+" : "",
                               size_text((int64_t)((double)bytes * 1e6 / (double)MAX(micros, 1000))))
                 : "-";
}

static void print_trend(const struct terminal *terminal, struct watch *watch, const struct summary *now,
                        unsigned p, gint64 micros)
{
    uint64_t *history = watch->history[p];
    int64_t live = now->root.inclusive.of[LIVE][p];
    size_t width = terminal->width ? (size_t)CLAMP(terminal->width - 60, 1, HISTORY) : HISTORY;

    memmove(history, history + 1, (HISTORY - 1) * sizeof *history);
    history[HISTORY - 1] = (uint64_t)live;
    say(terminal, PLAIN, 12, "%-11s %9s live, %9s peak %14s  %s", placement_text(p), size_text(live),
        size_text(summary_peak(now, p)),
        rate_text(watch->previous ? live - watch->previous->root.inclusive.of[LIVE][p] : 0, micros),
        sparkline(history + HISTORY - width, width, width, (uint64_t)summary_peak(now, p)));
}

static void print_frame(struct watch *watch, struct summary *now)
{
    struct terminal terminal = terminal_on(stdout);
    gint64 micros = g_get_monotonic_time() - watch->previous_micros;
    struct table table = {0};

    fputs(isatty(STDOUT_FILENO) ? "\033[H\033[2J" : watch->previous ? "\n" : "", stdout);
    say(&terminal, BOLD, 0, "%s", device_verdict(&now->devices).text);
    say(&terminal, PLAIN, 0, "%s %s; %s", now->main->label, ending_text(now->main), steps_text(now->main));
    fputc('\n', stdout);
    for (unsigned p = 0; p < PLACEMENTS; p++)
        print_trend(&terminal, watch, now, p, micros);

    heading(&terminal, "Ops, the fastest growing first", NULL);
    table_column(&table, "", "op", 0);
    table_column(&table, "", "host live", 0);
    table_column(&table, "", "accel. live", 0);
    table_column(&table, "", "growth", 0);
    g_ptr_array_sort_with_data(now->ops.all, by_rise, watch->previous);
    EACH_POINTER(struct op_row, op, now->ops.all)
        if (op_index < ROWS && (tally_of(&op->row.self, LIVE) || rise_of(op, watch->previous)))
            table_cells(&table, op->row.title, size_text(op->row.self.of[LIVE][PLACEMENT_HOST]),
                        size_text(op->row.self.of[LIVE][PLACEMENT_ACCELERATOR]),
                        rate_text(rise_of(op, watch->previous), micros), NULL);
    table_print(&table, &terminal);
    fflush(stdout);
    watch->previous_micros += micros;
}

static int top(const struct command *command, char **arguments)
{
    double interval = 1;
    int count = 0;
    const GOptionEntry flags[] = {{"interval", 'd', 0, G_OPTION_ARG_DOUBLE, &interval,
                                   "Seconds between updates (default: 1)", "SECONDS"},
                                  {"count", 'n', 0, G_OPTION_ARG_INT, &count,
                                   "Stop after this many updates (default: when the process ends)", "N"},
                                  {0}};
    char **paths = parse_arguments(command, arguments, flags, WITH_READING, NULL);
    struct watch watch = {0};

    if (!(interval >= 0.01 && interval <= 86400))
        die("--interval must be from 0.01 to 86400 seconds");
    for (int shown = 1;; shown++) {
        struct summary *now = summary_new();
        struct inputs inputs = inputs_for(paths, now);

        now->grouping = OPS_AT_A_GLANCE;
        inputs.with_descendants = true;
        inputs.progress = NULL;
        read_summary(inputs, now);
        if (!now->processes->len)
            die("top watches a running process, and %s is a TensorFlow file", inputs.paths[0]);
        print_frame(&watch, now);
        g_clear_pointer(&watch.previous, summary_free);
        watch.previous = now;
        if (shown == count || !now->any_running)
            break;
        g_usleep((gulong)(interval * G_USEC_PER_SEC));
    }
    summary_free(watch.previous);
    return STATUS_OK;
}

const struct command top_command = {"top", "[FILE]", "Watch a running program's memory",
                                    "  memprof top\n  memprof top --interval 5 /var/tmp/server.pb\n", top};

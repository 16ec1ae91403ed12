#include "render/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { NARROWEST = 20, NAME_WIDTH_WANTED = 20, NAME_WIDTH_LIMIT = 100, GAP = 2 };

struct terminal terminal_on(FILE *out)
{
    const char *columns = g_getenv("COLUMNS");
    const char *no_colour = g_getenv("NO_COLOR");
    bool is_terminal = isatty(fileno(out));
    struct winsize window = {0};
    int width = is_terminal && ioctl(fileno(out), TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;

    if (!width)
        width = columns ? (int)CLAMP(strtol(columns, NULL, 10), 0, 10000) : is_terminal ? 80 : 0;
    return (struct terminal){out, width ? MAX(width, NARROWEST) : 0,
                             is_terminal && !(no_colour && *no_colour) &&
                                 g_strcmp0(g_getenv("TERM"), "dumb") != 0};
}

const char *printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) safe = g_string_new("");

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        GUnicodeType type = g_unichar_type(character);

        if (type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT || type == G_UNICODE_LINE_SEPARATOR ||
            type == G_UNICODE_PARAGRAPH_SEPARATOR || (character & 0xfffe) == 0xfffe)
            g_string_append_printf(safe, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
        else
            g_string_append_unichar(safe, character);
    }
    return text_intern(safe->str);
}

static int character_width(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

static int width_of(const char *text)
{
    int width = 0;

    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

/* The end of the part that fits. */
static const char *fit(const char *text, int width)
{
    while (*text && (width -= character_width(text)) >= 0)
        text = g_utf8_next_char(text);
    return text;
}

/* Names differ at both ends, so the middle goes. */
static const char *shorten(const char *text, int width)
{
    int whole = width_of(text);

    if (width <= 0 || whole <= width)
        return text;

    int head = (width - 1) / 2;
    const char *tail = fit(text, whole - (width - 1 - head));
    tail = width_of(tail) > width - 1 - head ? g_utf8_next_char(tail) : tail;
    return text_printf("%.*s…%s", (int)(fit(text, head) - text), text, tail);
}

static void put(const struct terminal *terminal, enum style style, const char *text, int length)
{
    static const char *const codes[] = {
        [BOLD] = "1", [DIM] = "2", [RED] = "1;31", [GREEN] = "1;32", [YELLOW] = "33"};

    if (terminal->colour && style != PLAIN)
        fprintf(terminal->out, "\033[%sm%.*s\033[0m\n", codes[style], length, text);
    else
        fprintf(terminal->out, "%.*s\n", length, text);
}

void say(const struct terminal *terminal, enum style style, int indent, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    /* Or a narrow terminal has no room for even one wide character. */
    indent = terminal->width ? MIN(indent, terminal->width / 2) : indent;
    for (const char *text = printable(raw), *first = text; *text; text += strspn(text, " ")) {
        int margin = text == first ? 0 : indent;
        const char *end = terminal->width ? fit(text, terminal->width - margin) : text + strlen(text);
        const char *space = *end ? memrchr(text, ' ', (size_t)(end - text) + 1) : NULL;

        end = space && space > text + strspn(text, " ") ? space : end;
        fprintf(terminal->out, "%*s", margin, "");
        put(terminal, style, text, (int)(end - text));
        text = end;
    }
}

void heading(const struct terminal *terminal, const char *title, const char *explanation)
{
    fputc('\n', terminal->out);
    say(terminal, BOLD, 0, "%s", title);
    if (explanation)
        say(terminal, DIM, 0, "%s", explanation);
}

/* The standard library's frames can fill all the room before the program's own appears. So of a
 * long run of them only the last is shown, which is the one that the program called. */
static const struct stack *past_allocators(const struct terminal *terminal, const struct stack *stack)
{
    const struct stack *called = stack;
    int64_t skipped = 0;

    if (!stack || !frame_is_plumbing(stack->frame))
        return stack;
    for (; called->caller && frame_is_plumbing(called->caller->frame); called = called->caller)
        skipped++;
    if (skipped < 2 || !called->caller)
        return stack;
    fprintf(terminal->out, "      … %s\n", counted_text(skipped, "library frame"));
    return called;
}

/* How many frames lie inside the user's innermost interpreted one; 0 if there is none. */
static int frames_inside_users_line(const struct stack *stack)
{
    const struct frame *line = stack_users_line(stack);
    int count = 0;

    for (; line && stack->frame != line; stack = stack->caller)
        count++;
    return count;
}

static void print_frame(const struct terminal *terminal, const struct frame *frame)
{
    const char *place = *frame->symbol || *frame->file
                            ? text_printf("  %s%s", frame_place(frame), frame->inlined ? " (inlined)" : "")
                            : "";

    fprintf(terminal->out, "%s\n",
            shorten(printable(text_printf("      %s%s", frame_function(frame), place)), terminal->width));
}

/* A framework puts dozens of its own frames between the user's line and the allocation. Returns the rest of
 * the stack. */
static const struct stack *print_up_to_users_line(const struct terminal *terminal, const struct stack *stack,
                                                  int *most)
{
    enum { INNER_FRAMES = 3 };
    int inside = *most == INT_MAX || stacks_are_unfolded() ? 0 : frames_inside_users_line(stack);
    int shown = MIN(INNER_FRAMES, *most / 2);

    if (inside <= shown + 1)
        return stack;
    for (int i = 0; i < inside; i++, stack = stack->caller)
        if (i < shown)
            print_frame(terminal, stack->frame);
    fprintf(terminal->out, "      … %s\n", counted_text(inside - shown, "library frame"));
    *most -= shown;
    return stack;
}

void print_stack(const struct terminal *terminal, const struct stack *stack, int most)
{
    most = stacks_frames_shown(most);
    stack = print_up_to_users_line(terminal, past_allocators(terminal, stack_folded(stack)), &most);
    for (int shown = 0; stack && shown < most; stack = stack->caller, shown++) {
        print_frame(terminal, stack->frame);
        if (!stack->frame->language && strcmp(stack->frame->symbol, "main") == 0)
            return;
    }
    if (stack)
        fputs("      …\n", terminal->out);
}

const char *sparkline(const uint64_t *values, size_t count, size_t width, uint64_t top)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    g_autoptr(GString) line = g_string_new("");

    for (size_t column = 0; count && column < width; column++) {
        size_t first = column * count / width;
        uint64_t high = values[first];

        for (size_t i = first; i < (column + 1) * count / width; i++)
            high = MAX(high, values[i]);
        g_string_append(line, blocks[high ? 1 + (int)(7 * MIN((double)high / (double)MAX(top, 1), 1)) : 0]);
    }
    return text_intern(line->str);
}

void table_column(struct table *table, const char *top, const char *bottom, int spare)
{
    table->columns[table->column_count++] = (__typeof__(*table->columns)){top, bottom, spare};
    table->cells = table->cells ? table->cells : g_ptr_array_new();
}

void table_cell(struct table *table, const char *text)
{
    g_ptr_array_add(table->cells, (void *)printable(text));
}

void table_cells(struct table *table, ...)
{
    va_list texts;

    va_start(texts, table);
    for (const char *text; (text = va_arg(texts, const char *));)
        table_cell(table, text);
    va_end(texts);
}

/* A width of 0 hides a column. */
static void choose_widths(const struct table *table, int terminal_width, int widths[COLUMN_LIMIT])
{
    int figures = 0;

    for (int c = 0; c < table->column_count; c++) {
        widths[c] = MAX(width_of(table->columns[c].top), width_of(table->columns[c].bottom));
        for (guint cell = (guint)c; cell < table->cells->len; cell += (guint)table->column_count)
            widths[c] = MAX(widths[c], MIN(width_of(table->cells->pdata[cell]), NAME_WIDTH_LIMIT));
        figures += c ? widths[c] + GAP : 0;
    }
    while (terminal_width && figures + MIN(widths[0], NAME_WIDTH_WANTED) > terminal_width) {
        int drop = 0;

        for (int c = 1; c < table->column_count; c++)
            drop = widths[c] && (!drop || table->columns[c].spare >= table->columns[drop].spare) ? c : drop;
        if (!drop || (!table->columns[drop].spare &&
                      figures + MIN(widths[0], NAME_WIDTH_WANTED / 2) <= terminal_width))
            break;
        figures -= widths[drop] + GAP;
        widths[drop] = 0;
    }
    if (terminal_width)
        widths[0] = MIN(widths[0], terminal_width - figures);
}

static void print_row(const struct table *table, const struct terminal *terminal, const int *widths,
                      const char *const *cells, enum style style)
{
    g_autoptr(GString) line = g_string_new("");

    for (int c = 0; c < table->column_count; c++) {
        const char *text = shorten(cells[c], widths[c]);
        int padding = widths[c] - width_of(text);

        if (widths[c])
            g_string_append_printf(line, "%*s%s%*s", c ? padding + GAP : 0, "", text, c ? 0 : padding, "");
    }
    if (*g_strchomp(line->str))
        put(terminal, style, line->str, (int)strlen(line->str));
}

void table_print(struct table *table, const struct terminal *terminal)
{
    const char *tops[COLUMN_LIMIT] = {0};
    const char *bottoms[COLUMN_LIMIT] = {0};
    int widths[COLUMN_LIMIT] = {0};

    choose_widths(table, terminal->width, widths);
    for (int c = 0; c < table->column_count; c++) {
        tops[c] = table->columns[c].top;
        bottoms[c] = table->columns[c].bottom;
    }
    print_row(table, terminal, widths, tops, DIM);
    print_row(table, terminal, widths, bottoms, DIM);
    for (guint cell = 0; cell < table->cells->len; cell += (guint)table->column_count)
        print_row(table, terminal, widths, (const char *const *)table->cells->pdata + cell, PLAIN);
    g_clear_pointer(&table->cells, g_ptr_array_unref);
}

/* The source lines around a page's frames. */
#include "render/page.h"

#include <sys/stat.h>

enum { LINES_AROUND = 3, LONGEST_LINE = 240, LARGEST_FILE = 4 << 20, MOST_BYTES = 3 << 20 };

struct sources {
    GHashTable *files; /* each a GPtrArray of its lines */
    json_t *chosen;
    size_t bytes;
};

/* Empty unless it is an ordinary file of a sensible size. */
static GPtrArray *read_lines(const char *path)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *text = NULL;
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size ||
        status.st_size > LARGEST_FILE || !g_file_get_contents(path, &text, NULL, NULL))
        return lines;

    g_autofree char **split = g_strsplit(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), "\n", -1);

    for (char **line = split; *line; line++)
        g_ptr_array_add(lines, g_strchomp(*line));
    return lines;
}

static void add_around(struct sources *sources, const struct frame *frame)
{
    if (!g_hash_table_contains(sources->files, frame->file))
        g_hash_table_insert(sources->files, (void *)frame->file, read_lines(frame->file));

    const GPtrArray *lines = g_hash_table_lookup(sources->files, frame->file);

    if (frame->line > lines->len)
        return;
    if (!json_object_get(sources->chosen, frame->file))
        set_value(sources->chosen, frame->file, json_object());

    json_t *of_file = json_object_get(sources->chosen, frame->file);

    for (guint number = MAX(frame->line, LINES_AROUND + 1) - LINES_AROUND;
         number <= MIN(frame->line + LINES_AROUND, lines->len); number++) {
        const char *line = lines->pdata[number - 1];
        const char *key = text_printf("%u", number);

        sources->bytes += json_object_get(of_file, key) ? 0 : strnlen(line, LONGEST_LINE) + 12;
        set_text(of_file, key, text_from_bytes(line, strnlen(line, LONGEST_LINE)));
    }
}

static bool is_installed(const struct frame *frame)
{
    return frame->language ? !stack_users_part(stack_push(NULL, frame))
                           : g_str_has_prefix(frame->file, "/usr/include/");
}

/* The user's own files come first. */
json_t *page_sources(const GPtrArray *frames)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    struct sources sources = {files, json_object(), 0};

    for (int installed = 0; installed < 2; installed++)
        EACH_POINTER(const struct frame, frame, frames)
            if (frame->line && is_installed(frame) == installed && sources.bytes < MOST_BYTES)
                add_around(&sources, frame);
    return sources.chosen;
}

#include "render/page.h"

#include "base/text.h"

/* tools/report/, put together by the build. The data goes where this mark is. */
#define DATA_MARK "/*DATA*/"
__asm__(".pushsection .rodata\nreport_page: .incbin \"" REPORT_PAGE "\"\n.byte 0\n.popsection");
extern const char report_page[] __attribute__((visibility("hidden")));

struct page page_new(bool with_source)
{
    return (struct page){g_hash_table_new(NULL, NULL), g_ptr_array_new(), with_source};
}

json_int_t page_frame(struct page *page, const struct frame *frame)
{
    if (!g_hash_table_contains(page->indices, frame)) {
        g_ptr_array_add(page->frames, (void *)frame);
        g_hash_table_insert(page->indices, (void *)frame, GUINT_TO_POINTER(page->frames->len));
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(page->indices, frame)) - 1;
}

json_t *page_stack(struct page *page, const struct stack *stack)
{
    json_t *list = json_array();

    for (stack = stack_folded(stack); stack; stack = stack->caller)
        json_array_append_new(list, json_integer(page_frame(page, stack->frame)));
    return list;
}

struct page_tree page_tree_new(struct page *page)
{
    return (struct page_tree){page, g_hash_table_new(NULL, NULL), json_array(), json_array()};
}

static json_int_t node_of(struct page_tree *tree, const struct stack *stack)
{
    if (stack && !g_hash_table_contains(tree->nodes, stack)) {
        json_array_append_new(tree->parents, json_integer(node_of(tree, stack->caller)));
        json_array_append_new(tree->frames, json_integer(page_frame(tree->page, stack->frame)));
        g_hash_table_insert(tree->nodes, (void *)stack, GSIZE_TO_POINTER(json_array_size(tree->frames)));
    }
    return (json_int_t)GPOINTER_TO_SIZE(g_hash_table_lookup(tree->nodes, stack)) - 1;
}

json_int_t page_tree_node(struct page_tree *tree, const struct stack *stack)
{
    return node_of(tree, stack_folded(stack));
}

void page_tree_finish(struct page_tree *tree, json_t *detail)
{
    set_value(detail, "parents", tree->parents);
    set_value(detail, "frames", tree->frames);
    g_hash_table_unref(tree->nodes);
}

/* Paths and long names recur, so a frame has indices into one list of texts. */
static json_int_t text_index(json_t *texts, GHashTable *indices, const char *text)
{
    if (!g_hash_table_contains(indices, text)) {
        g_hash_table_insert(indices, (void *)text, GSIZE_TO_POINTER(json_array_size(texts)));
        json_array_append_new(texts, json_string(text));
    }
    return (json_int_t)GPOINTER_TO_SIZE(g_hash_table_lookup(indices, text));
}

static const char *kind_of(const struct frame *frame)
{
    if (frame->language)
        return stack_users_part(stack_push(NULL, frame)) ? "user" : "python";
    return frame_is_plumbing(frame) ? "plumbing" : *frame->symbol ? "native" : "stripped";
}

static void add_frames(json_t *data, const GPtrArray *frames)
{
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *texts = json_array();
    json_t *list = json_array();

    EACH_POINTER(const struct frame, frame, frames)
        json_array_append_new(list,
                              json_pack("[IIIII]", text_index(texts, indices, frame_short_function(frame)),
                                        text_index(texts, indices, frame->file), NUMBER(frame->line),
                                        text_index(texts, indices, text_file_name(frame->module)),
                                        text_index(texts, indices, kind_of(frame))));
    set_value(data, "texts", texts);
    set_value(data, "frames", list);
}

void page_finish(struct page *page, json_t *data, FILE *out)
{
    const char *mark = strstr(report_page, DATA_MARK);

    add_frames(data, page->frames);
    set_value(data, "sources", page->with_source ? page_sources(page->frames) : json_null());

    g_autofree char *text = json_dumps(data, JSON_COMPACT);
    /* With no "<" in it, nothing in the data can end its script element. */
    g_auto(GStrv) parts = g_strsplit(text, "<", -1);
    g_autofree char *safe = g_strjoinv("\\u003c", parts);

    fprintf(out, "%.*s%s%s", (int)(mark - report_page), report_page, safe, mark + strlen(DATA_MARK));
    json_decref(data);
    g_hash_table_unref(page->indices);
    g_ptr_array_unref(page->frames);
}

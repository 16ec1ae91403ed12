#include "render/json.h"

void json_print(FILE *out, json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_INDENT(1) | JSON_ENSURE_ASCII);

    fprintf(out, "%s\n", text);
    json_decref(value);
}

void json_set_columns(json_t *object, const struct column *columns, unsigned has, const struct tally *old,
                      const struct tally *new)
{
    EACH_COLUMN(column, columns) {
        if (!column_is_in_json(column, has))
            continue;

        int64_t value = column_value(column, new) - (old ? column_value(column, old) : 0);

        set_value(object, column->key, column->unit == UNIT_FLAG ? json_boolean(value) : json_integer(value));
    }
}

json_t *json_of_stack(const struct stack *stack)
{
    static GHashTable *known;
    json_t *frames = json_array();

    known = known ? known : g_hash_table_new(NULL, NULL);
    for (int left = stacks_frames_shown(INT_MAX); stack && left; stack = stack->caller, left--) {
        const struct frame *frame = stack->frame;
        json_t *entry = g_hash_table_lookup(known, frame);

        if (!entry) {
            entry = json_pack("{ss ss ss sI sb}", "function", frame_function(frame), "module", frame->module,
                              "file", frame->file, "line", NUMBER(frame->line), "inlined", frame->inlined);
            if (frame->language)
                set_text(entry, "language", frame->language);
            g_hash_table_insert(known, (void *)frame, entry);
        }
        json_array_append(frames, entry);
    }
    return frames;
}

json_t *json_of_numbers(const uint64_t *values, size_t count)
{
    json_t *list = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(NUMBER(values[i])));
    return list;
}

json_t *json_of_texts(const GPtrArray *texts)
{
    json_t *list = json_array();

    EACH_POINTER(const char, text, texts)
        json_array_append_new(list, json_string(text_from_bytes(text, strlen(text))));
    return list;
}

json_t *json_of_known(int64_t value)
{
    return value ? json_integer(value) : json_null();
}

json_t *json_of_rank(int32_t rank)
{
    return rank < 0 ? json_null() : json_integer(rank);
}

json_t *json_of_placements(int64_t host, int64_t accelerator)
{
    return json_pack("{sI sI}", "host_bytes", NUMBER(host), "accelerator_bytes", NUMBER(accelerator));
}

#include "analysis/suppressions.h"

#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void free_rule(void *rule)
{
    g_hash_table_unref(((struct suppression *)rule)->frames);
    g_hash_table_unref(((struct suppression *)rule)->leaks);
    g_free(rule);
}

GPtrArray *suppressions_new(void)
{
    return g_ptr_array_new_with_free_func(free_rule);
}

/* Also of the spaces that word processors and web pages put in. */
static char *strip(char *text)
{
    while (*text && (g_unichar_isspace(g_utf8_get_char(text)) || g_str_has_prefix(text, BYTE_ORDER_MARK)))
        text = g_utf8_next_char(text);
    for (char *last; (last = g_utf8_find_prev_char(text, text + strlen(text))) &&
                     g_unichar_isspace(g_utf8_get_char(last));)
        *last = '\0';
    return text;
}

/* If `*text` starts with "word:", moves it past that. */
static bool take_prefix(char **text, const char *word)
{
    if (g_ascii_strncasecmp(*text, word, strlen(word)) != 0)
        return false;

    char *colon = *text + strlen(word) + strspn(*text + strlen(word), " \t");
    if (*colon != ':' || colon[1] == ':')
        return false;
    *text = strip(colon + 1);
    return true;
}

/* In "KIND:op:PATTERN", takes the kind and moves `*text` to the pattern. */
static void take_kind_before_op(struct suppression *rule, char **text)
{
    char *colon = strchr(*text, ':');
    char *rest = colon ? strip(colon + 1) : NULL;

    if (!rest || !take_prefix(&rest, "op"))
        return;
    *colon = '\0';
    rule->object = text_intern(strip(*text));
    rule->target = MATCH_OP;
    *text = rest;
}

static const char *parse_rule(struct suppression *rule, char *text)
{
    rule->text = text_intern(text);

    bool is_leak = take_prefix(&text, "leak");
    rule->target = take_prefix(&text, "object") ? MATCH_OBJECT
                   : take_prefix(&text, "op")   ? MATCH_OP
                                                : MATCH_ANYTHING;
    if (!is_leak && rule->target == MATCH_ANYTHING)
        return "a rule is leak:PATTERN, leak:object:KIND, leak:op:PATTERN or leak:object:KIND:op:PATTERN";

    char *comment = strstr(text, " #") ? strstr(text, " #") : strstr(text, "\t#");
    if (comment)
        *comment = '\0';
    if (rule->target == MATCH_OBJECT)
        take_kind_before_op(rule, &text);
    rule->pattern = text_intern(strip(text));
    if (strlen(rule->pattern) >= TEXT_LIMIT)
        return "the pattern is longer than 4,095 bytes";
    return *rule->pattern && *rule->pattern != '#' ? NULL : "the pattern is empty";
}

bool suppressions_parse(GPtrArray *rules, const char *file, const char *bytes, size_t size, GError **error)
{
    if (size > SUPPRESSIONS_SIZE_LIMIT)
        return FAIL(error, "%s is larger than the limit of %s", file, size_text(SUPPRESSIONS_SIZE_LIMIT));
    if (size && memchr(bytes, '\0', size))
        return FAIL(error, "%s is not plain text: it has NUL bytes, as UTF-16 does; save it as UTF-8", file);

    g_autofree char *text = g_utf8_make_valid(size ? bytes : "", (gssize)size);
    unsigned number = 0;
    for (char *line = text, *next; *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        struct suppression rule = {.file = text_intern(file), .line = ++number};

        next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        line = strip(line);
        if (!*line || *line == '#')
            continue;

        const char *problem = parse_rule(&rule, line);
        if (problem)
            return FAIL(error, "%s:%u: cannot read \"%.80s\" on line %u: %s", file, number, rule.text, number,
                        problem);
        rule.frames = g_hash_table_new(NULL, NULL);
        rule.leaks = g_hash_table_new(NULL, NULL);
        g_ptr_array_add(rules, g_memdup2(&rule, sizeof rule));
    }
    return true;
}

static bool matches_frame(struct suppression *rule, const struct frame *frame)
{
    gpointer known;

    if (!g_hash_table_lookup_extended(rule->frames, frame, NULL, &known)) {
        const char *texts[] = {frame_function(frame), frame_short_function(frame), frame->file, frame->module,
                               frame->language ? text_printf("%s:%u", frame->file, frame->line) : ""};

        known = NULL;
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
            known = *texts[i] && pattern_matches(rule->pattern, texts[i]) ? rule : known;
        g_hash_table_insert(rule->frames, (void *)frame, known);
    }
    return known != NULL;
}

static bool matches(struct suppression *rule, const struct finding *finding)
{
    if (rule->object && !g_pattern_match_simple(rule->object, finding->object))
        return false;
    /* A kind must match whole: leak:lock is not meant for every block. */
    if (rule->target != MATCH_OP &&
        (strcmp(rule->pattern, finding->object) == 0 ||
         (rule->target == MATCH_OBJECT && g_pattern_match_simple(rule->pattern, finding->object))))
        return true;
    if (rule->target != MATCH_OBJECT &&
        (pattern_matches(rule->pattern, finding->op) ||
         (*finding->plain_op && pattern_matches(rule->pattern, finding->plain_op))))
        return true;
    for (const struct stack *stack = finding->stack; stack && rule->target == MATCH_ANYTHING;
         stack = stack->caller)
        if (matches_frame(rule, stack->frame))
            return true;
    return false;
}

static bool can_be_suppressed(const struct finding *finding)
{
    return finding->kind == FINDING_LEAK || finding->kind == FINDING_GROWTH;
}

/* A leak in every step is growth too, of the same objects. Leaks come first. */
static void count_once(struct suppression *rule, const struct finding *finding)
{
    const char *place = text_printf("%p %s %s", (const void *)stack_by_line(finding->stack), finding->object,
                                    finding->process);

    if (finding->kind == FINDING_LEAK)
        g_hash_table_add(rule->leaks, (void *)place);
    else if (g_hash_table_contains(rule->leaks, place))
        return;
    rule->count += finding->count;
    rule->bytes += finding->bytes;
}

bool suppressions_apply(GPtrArray *rules, const struct finding *finding)
{
    EACH_POINTER(struct suppression, rule, rules) {
        if (can_be_suppressed(finding) && matches(rule, finding)) {
            count_once(rule, finding);
            return true;
        }
    }
    return false;
}

/* By op, and not by a function anywhere on the stack: a rule for main would hide every later leak. */
const char *suppression_for(const struct finding *finding)
{
    enum { LONGEST_NAME = 1000 };

    if (!can_be_suppressed(finding))
        return NULL;

    /* What would end the line, start a comment or move a terminal's cursor is matched by a star. */
    bool is_cut = g_utf8_strlen(finding->op, -1) > LONGEST_NAME;
    g_autofree char *name = is_cut ? g_utf8_substring(finding->op, 0, LONGEST_NAME) : g_strdup(finding->op);
    for (char *at = name; *at; at++)
        *at = g_ascii_iscntrl(*at) || (*at == '#' && at > name && at[-1] == ' ') ? '*' : *at;
    return text_printf("leak:object:%s:op:^%s%s", finding->object, name, is_cut ? "*" : "$");
}

#include "analysis/outcome.h"

static void add_note(struct check *check, enum finding_kind kind, const char *text)
{
    text = text_intern(text);
    EACH_POINTER(struct finding, note, check->notes)
        if (note->message == text)
            return;
    g_ptr_array_add(check->notes, finding_new(kind, NULL, text));
}

void check_remark(struct check *check, const char *text)
{
    add_note(check, FINDING_REMARK, text);
}

void check_lacks(struct check *check, const char *reason)
{
    check->outcome = OUTCOME_INCOMPLETE;
    add_note(check, FINDING_NO_VERDICT, reason);
}

const char *outcome_text(enum outcome outcome)
{
    return outcome == OUTCOME_PASS ? "pass" : outcome == OUTCOME_FAIL ? "fail" : "incomplete";
}

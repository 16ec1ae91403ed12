#include "account/steps.h"

#include "account/tags.h"
#include "account/totals.h"
#include "base/options.h"

/* A setting outranks all that the program does. */
static const uint8_t ranks[] = {
    [STEP_NO_BOUNDARY] = 0, [STEP_MOVE_WAIT] = 1, [STEP_WAIT] = 2, [STEP_PRESENT] = 3, [STEP_CALL] = 4,
    [STEP_OPTIMIZER] = 5,   [STEP_MARKER] = 6,    [STEP_OP] = 7,   [STEP_TIME] = 8,    [STEP_DISABLED] = 9};

void steps_start(void)
{
    static const uint32_t rules[] = {[STEPS_AUTOMATIC] = STEP_NO_BOUNDARY,
                                     [STEPS_BY_OP] = STEP_OP,
                                     [STEPS_BY_TIME] = STEP_TIME,
                                     [STEPS_NONE] = STEP_DISABLED};

    store.header->steps.rule = rules[options.step];
    store.header->steps.setting = store_text(options.step_text);
}

void steps_end(uint32_t count, uint64_t now)
{
    struct ledger_header *header = store.header;
    struct ledger_steps *steps = &header->steps;
    struct ledger_step_row row = {.end_nanos = now};
    uint32_t first = ledger_step_count(header);

    bool counts_for_tags = steps->rule != STEP_MOVE_WAIT || first >= MOVE_WAITS_WITHOUT_TAGS;

    /* Under a new rule, no block freed so far has lived through a step. */
    if (counts_for_tags && (first < 2 || !steps_decide_tags(header)) &&
        ledger_tag_serial(header) + count >= 2)
        timeline_decide_temp();
    for (unsigned p = 0; p <= SOFTWARE_PART; p++) {
        row.bytes[p] = totals_allocated(p);
        row.live[p] = (uint64_t)totals_live(p);
    }
    for (uint64_t step = first; step < (uint64_t)first + count;
         step = ((step >> steps->shift) + 1) << steps->shift) {
        if (step >> steps->shift == STEP_ROWS) {
            for (size_t i = 0; i < STEP_ROWS / 2; i++)
                steps->rows[i] = steps->rows[2 * i + 1];
            steps->shift++;
        }
        steps->rows[step >> steps->shift] = row;
    }
    if (!counts_for_tags)
        ADD_OWN(header->steps_without_tags, count);
    ADD_OWN(header->totals.step_serial, count);
    if (counts_for_tags)
        tags_steps_ended();
}

bool steps_heed(unsigned rule)
{
    return ranks[rule] >= ranks[LOAD(store.header->steps.rule)];
}

bool steps_take_rule(unsigned rule)
{
    struct ledger_header *header = store.header;

    if (!steps_heed(rule) || header->totals.step_serial == SITE_UNLISTED - 1)
        return false;
    if (rule != header->steps.rule) {
        STORE(header->steps.rule, rule);
        header->steps.shift = 0;
        STORE(header->history_start, header->totals.step_serial);
    }
    return true;
}

uint64_t steps_advance_time(uint64_t now)
{
    if (options.step != STEPS_BY_TIME)
        return UINT64_MAX;

    uint64_t due = min_u64(now / options.step_nanos, SITE_UNLISTED - 1);
    if (due > store.header->totals.step_serial)
        steps_end((uint32_t)due - store.header->totals.step_serial, due * options.step_nanos);
    return (due + 1) * options.step_nanos;
}

#include "analysis/training.h"

#include "base/text.h"

/* Where an op runs, by the path in PyTorch and the node's name in TensorFlow. */
enum phase { FORWARD, BACKWARD, UPDATE };

static bool matches_any(const char *text, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, text))
            return true;
    return false;
}

static enum phase phase_of(const struct op *op)
{
    for (; op; op = op->parent) {
        if (op->kind == OP_RANGE && g_str_has_prefix(op->name, "Optimizer.step#"))
            return UPDATE;
        if (op->kind == OP_RANGE &&
            matches_any(op->name, TEXTS("*Backward", "*Backward?", "*Backward_*", "torch::autograd::*")))
            return BACKWARD;
        if (op->kind == OP_OPERATOR && matches_any(op->name, TEXTS("*gradient_tape/*", "*gradients/*")))
            return BACKWARD;
        if (op->kind == OP_OPERATOR && matches_any(op->name, TEXTS("*/adam*/*", "*/SGD/*", "*/rmsprop/*",
                                                                   "adam*/*", "SGD/*", "rmsprop/*")))
            return UPDATE;
    }
    return FORWARD;
}

/* Variables are made by the same operators as any tensor, so it is the calling code that tells. */
static enum training_part part_by_caller(const struct stack *calls)
{
    enum training_part part = OTHER_PART;

    for (; calls; calls = calls->caller) {
        const char *file = calls->frame->file;
        const char *function = calls->frame->symbol;

        if (strstr(file, "/optimizers/") && g_str_has_prefix(function, "add_variable"))
            return OPTIMIZER_STATE;
        if ((strstr(file, "/torch/nn/") &&
             text_in_list(function, TEXTS("__init__", "_apply", "materialize"))) ||
            (strstr(file, "keras/") && strcmp(function, "add_weight") == 0) ||
            (g_str_has_suffix(file, "/resource_variable_ops.py") && strcmp(function, "_init_from_args") == 0))
            part = WEIGHTS;
    }
    return part;
}

/* A TensorFlow node that changes a variable which is being read moves it to a new buffer, in each step. Keras
 * subtracts from weights, and adds to them only in SGD. */
static enum training_part part_of_update(const struct op *op, bool is_kept)
{
    if (strcmp(op->type, "AssignSubVariableOp") == 0 ||
        (strcmp(op->type, "AssignAddVariableOp") == 0 && strstr(op->name, "SGD/")))
        return WEIGHTS;
    return is_kept || strcmp(op->type, "AssignAddVariableOp") == 0 ? OPTIMIZER_STATE : OTHER_PART;
}

static enum training_part part_of(const struct site *site)
{
    enum training_part part = part_by_caller(site_calls(site));
    bool is_kept = site->persistent_bytes > site->bytes / 2;

    if (part != OTHER_PART)
        return part;
    switch (phase_of(site->op)) {
    case UPDATE:
        return part_of_update(site->op, is_kept);
    case BACKWARD:
        return GRADIENTS;
    default:
        return site->later.allocs && !is_kept ? ACTIVATIONS : OTHER_PART;
    }
}

bool training_split_peak(const struct summary *summary, unsigned placement, int64_t bytes[TRAINING_PARTS])
{
    const struct profile *profile = summary->at_highest[placement];
    bool trains = false;

    if (!profile || !profile->has_framework_ops || !summary_peak(summary, placement))
        return false;
    EACH_POINTER(struct op, op, profile->ops)
        trains = trains || phase_of(op) == BACKWARD;
    memset(bytes, 0, TRAINING_PARTS * sizeof *bytes);
    EACH_POINTER(struct site, site, profile->sites)
        if (trains && site->at_peak && site->op && site->op->by_framework && site_is_summed(site) &&
            space_placement(site->space, summary->software_is_host) == placement)
            bytes[part_of(site)] += site->at_peak;

    int64_t told = bytes[WEIGHTS] + bytes[GRADIENTS] + bytes[OPTIMIZER_STATE] + bytes[ACTIVATIONS];

    bytes[OTHER_PART] = summary_peak(summary, placement) - told;
    return trains;
}

const char *training_part_text(enum training_part part)
{
    return TEXTS("weights", "gradients", "optimizer state", "activations", "the rest")[part];
}

const char *training_part_key(enum training_part part)
{
    return TEXTS("weights_bytes", "gradients_bytes", "optimizer_bytes", "activations_bytes",
                 "other_bytes")[part];
}

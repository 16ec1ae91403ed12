/* What a training run's peak is made of, as far as the op that made each block tells. */
#ifndef MEMPROF_ANALYSIS_TRAINING_H
#define MEMPROF_ANALYSIS_TRAINING_H

#include "analysis/summary.h"

enum training_part { WEIGHTS, GRADIENTS, OPTIMIZER_STATE, ACTIVATIONS, OTHER_PART, TRAINING_PARTS };

/* Fills `bytes`, which then sum to the placement's peak. False if its process ran no backward pass there. */
bool training_split_peak(const struct summary *summary, unsigned placement, int64_t bytes[TRAINING_PARTS]);

/* For people, and for JSON. */
const char *training_part_text(enum training_part part);
const char *training_part_key(enum training_part part);

#endif

/* The frames that a thread had when it last allocated. Following frames is a chain of loads, and hashing them
 * one of multiplications. To see that the same frames are still at the same instructions is neither. */
#ifndef MEMPROF_NAMES_PYTHON_TRAIL_H
#define MEMPROF_NAMES_PYTHON_TRAIL_H

#include "stack/calls.h"

/* Each call may have a frame of the eval loop's own. */
enum { TRAIL_LIMIT = 2 * CALL_DEPTH_LIMIT };

struct trail_step {
    const void *frame;
    uint64_t position;
};

/* Zeroed means empty. steps[0] is a sentinel, and steps[1] the outermost frame. */
struct trail {
    size_t depth;
    uint64_t codes_freed;     /* when it was laid */
    uint16_t depth_near[256]; /* by a frame's address; only a hint */
    struct trail_step steps[TRAIL_LIMIT + 1];
    uint64_t hashes[TRAIL_LIMIT + 1]; /* of the frames up to each */
    uint16_t
        once[TRAIL_LIMIT + 1]; /* the depth of the innermost among those whose code runs only once, or 0 */
    const void *fresh[TRAIL_LIMIT];
};

/* A hash of the keys of a live frame of the calling thread and its callers, as far as the limit; 0 for NULL.
 */
uint64_t trail_hash(struct trail *trail, const void *innermost);

/* After that, the same up to the innermost frame whose code runs only once; 0 if there is none. */
static inline uint64_t trail_hash_to_once(const struct trail *trail)
{
    return trail->hashes[trail->once[trail->depth]];
}

#endif

#include "names/python/trail.h"

#include "ledger/store.h"
#include "names/python/frame_fields.h"
#include "names/python/functions.h"

/* The offsets that the check of each frame needs, so that a caller can make them constants. */
struct shape {
    size_t previous;
    size_t pointer; /* to the instruction; 0 if a frame has only its index */
};

/* Such a pointer is into the code object, so it stands for that too until one is freed. */
INLINE uint64_t position_of(const void *frame, struct shape shape)
{
    return shape.pointer ? PYTHON_FIELD(uint64_t, frame, shape.pointer) : key_of(frame);
}

INLINE uint16_t *hint_for(struct trail *trail, const void *frame)
{
    return &trail->depth_near[(uintptr_t)frame / 32 % COUNT_OF(trail->depth_near)];
}

/* For a step whose frame is live. If this holds, so is the frame of the step before. */
INLINE bool still_holds(const struct trail_step *step, struct shape shape)
{
    const void *caller = python_pointer_at(step->frame, shape.previous);

    /* A compiler that sees two pointers to be equal goes on with the one that it has had to wait for. */
    return LIKELY(!(((uintptr_t)caller ^ (uintptr_t)step[-1].frame) |
                    (position_of(step->frame, shape) ^ step->position)));
}

/* From a step whose frame is live, the depth of the nearest one outwards that is elsewhere or has another
 * caller, or else 0. It reads a frame only once a live one has pointed to it. A frame that is still in code
 * which runs only once has not returned, so those outside it have not moved. */
INLINE size_t first_changed(const struct trail *trail, size_t depth, struct shape shape)
{
    enum { GROUP = 4 };
    size_t lasting = minus_or_zero(trail->once[depth], 1);

    for (; depth >= lasting + GROUP; depth -= GROUP) {
#pragma GCC unroll 4
        for (size_t i = 0; i < GROUP; i++)
            if (!still_holds(trail->steps + depth - i, shape))
                return depth - i;
    }
    for (; depth > lasting; depth--)
        if (!still_holds(trail->steps + depth, shape))
            return depth;
    return 0;
}

/* Lists the fresh frames, and leaves the trail with only the others. Returns their number. */
INLINE size_t walk_to_trail(struct trail *trail, const void *frame, struct shape shape)
{
    size_t count = 0;

    for (; frame && count < TRAIL_LIMIT; frame = python_pointer_at(frame, shape.previous)) {
        size_t depth = trail->depth;

        if (UNLIKELY(trail->steps[depth].frame != frame))
            depth = *hint_for(trail, frame);
        if (depth <= trail->depth && trail->steps[depth].frame == frame) {
            size_t changed = first_changed(trail, depth, shape);

            if (!changed && depth + count <= TRAIL_LIMIT) {
                trail->depth = depth;
                return count;
            }
            trail->depth = minus_or_zero(changed, 1);
        }
        trail->fresh[count++] = frame;
    }
    if (UNLIKELY(frame))
        store_note_gap(GAP_CUT_STACKS);
    trail->depth = 0;
    return count;
}

/* One that is cut must be checked to its end, or it would stay so. */
INLINE bool is_whole(const struct trail *trail)
{
    return !caller_of(trail->steps[1].frame);
}

INLINE uint64_t follow(struct trail *trail, const void *innermost, struct shape shape)
{
    size_t count = walk_to_trail(trail, innermost, shape);
    size_t depth = trail->depth;
    uint64_t hash = trail->hashes[depth];

    while (count--) {
        const void *frame = trail->fresh[count];
        bool runs_code = !is_loops_own(frame);

        hash = hash_mix(hash, runs_code ? key_of(frame) : 1);
        trail->steps[++depth] = (struct trail_step){frame, position_of(frame, shape)};
        trail->once[depth] = runs_code && python_frame_runs_once(frame) && is_whole(trail)
                                 ? (uint16_t)depth
                                 : trail->once[depth - 1];
        trail->hashes[depth] = hash;
        *hint_for(trail, frame) = (uint16_t)depth;
    }
    trail->depth = depth;
    return hash;
}

uint64_t trail_hash(struct trail *trail, const void *innermost)
{
    const struct shape usual = {8, 56};
    struct shape shape = {python_layout.frame_previous,
                          python_layout.minor == 10 ? 0 : python_layout.frame_instruction};
    uint64_t codes_freed = LOAD(python_codes.freed);

    if (!innermost)
        return 0;
    if (UNLIKELY(trail->codes_freed != codes_freed)) {
        trail->codes_freed = codes_freed;
        trail->depth = 0;
    }
    return LIKELY(shape.previous == usual.previous && shape.pointer == usual.pointer)
               ? follow(trail, innermost, usual)
               : follow(trail, innermost, shape);
}

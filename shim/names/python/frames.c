#include "names/python/frames.h"

#include "base/sys.h"
#include "ledger/store.h"
#include "names/python/api.h"
#include "names/python/frame_fields.h"
#include "names/python/functions.h"
#include "names/python/lines.h"
#include "names/python/objects.h"
#include "names/python/trail.h"

#include <sys/single_threaded.h>

/* The first walks check each address before they read it, and any surprise ends all walks. */
enum { CAREFUL_WALKS = 16 };
/* Where 3.10 has its thread's record of the eval loop, and 3.14t each thread's copy of the bytecode. */
enum { LOOP_OF_3_10 = 48, CODE_COPIES = 224, FRAME_COPY_INDEX = 72 };

static struct {
    enum { ABSENT, ON_TRIAL, TRUSTED, DISTRUSTED } state;
    uint32_t careful_walks;
} frames CACHE_ALIGNED;

/* What each thread keeps between allocations. */
struct notes {
    struct line_cursor lines;
    struct trail trail;
};

_Static_assert(sizeof(struct notes) <= INTERPRETER_NOTES_SIZE, "a thread has only so much room");

void python_frames_start(void)
{
    python_codes_watch();
    PUBLISH(frames.state, ON_TRIAL);
}

bool python_is_known(void)
{
    return ACQUIRE(frames.state) != ABSENT;
}

struct position {
    const void *frame;
    const void *loop; /* up to 3.11: the record, on the C stack, of the eval loop that runs the frame */
};

/* Finalizing frees the states of other threads, so one is read only before that, and what was read counts
 * only if that has still not begun.
 */
INLINE struct position read_thread_state(void)
{
    const void *state = python.PyGILState_GetThisThreadState();

    if (!state || python.is_finalizing())
        return (struct position){0};

    const void *current = python_pointer_at(state, python_layout.thread_frame);
    const void *loop = python_layout.minor == 10 ? python_pointer_at(state, LOOP_OF_3_10) : current;

    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (!__libc_single_threaded && python.is_finalizing())
        return (struct position){0};
    return (struct position){current, loop};
}

static bool is_readable(const void *object, size_t offset)
{
    return (uintptr_t)object % sizeof(void *) == 0 && sys_readable((uintptr_t)object) &&
           sys_readable((uintptr_t)object + offset);
}

static bool is_sound_frame(const void *frame)
{
    if (!is_readable(frame, python_layout.frame_locals - sizeof(void *)))
        return false;
    return is_loops_own(frame) || (is_readable(code_of(frame), python_layout.code_lines) &&
                                   python_type_of(code_of(frame)) == python.PyCode_Type);
}

static bool is_sound(struct position at)
{
    const void *frame = at.frame;

    if (python_layout.minor < 13 && !is_readable(at.loop, python_layout.loop_previous))
        return false;
    if (python_layout.loop_frame >= 0)
        frame = python_pointer_at(at.loop, (size_t)python_layout.loop_frame);
    for (size_t depth = 0; frame && depth < CALL_DEPTH_LIMIT; depth++, frame = caller_of(frame))
        if (!is_sound_frame(frame))
            return false;
    return true;
}

/* Only a walk that meets a frame shows anything, and many allocations come before the first. */
static COLD bool passes_trial(struct position at)
{
    if (LOAD(frames.state) != ON_TRIAL)
        return LOAD(frames.state) == TRUSTED;
    if (!is_sound(at)) {
        STORE(frames.state, DISTRUSTED);
        store_note_gap(GAP_PYTHON_UNKNOWN);
        return false;
    }

    const void *frame = python_layout.loop_frame < 0
                            ? at.frame
                            : python_pointer_at(at.loop, (size_t)python_layout.loop_frame);

    if (frame && caller_of(frame) && ADD_SHARED(frames.careful_walks, 1) == CAREFUL_WALKS)
        STORE(frames.state, TRUSTED);
    return true;
}

INLINE struct position innermost(void)
{
    struct position at = read_thread_state();

    if (!at.frame || (UNLIKELY(LOAD(frames.state) != TRUSTED) && !passes_trial(at)))
        return (struct position){0};
    if (python_layout.loop_frame >= 0)
        at.frame = python_pointer_at(at.loop, (size_t)python_layout.loop_frame);
    return at;
}

HOT static uint64_t hash_frames(void *notes)
{
    return trail_hash(&((struct notes *)notes)->trail, innermost().frame);
}

static uint64_t hash_frames_to_once(const void *notes)
{
    return trail_hash_to_once(&((const struct notes *)notes)->trail);
}

/* If the frame is the outermost that one eval loop runs: an address in that loop's C frame. Else 0. */
static uintptr_t leave_loop(struct position *at)
{
    const void *loop = at->loop;

    if (python_layout.minor >= 12)
        return is_loops_own(at->frame) ? (uintptr_t)at->frame : 0;
    if (!loop || (python_layout.minor == 11 && !PYTHON_FIELD(bool, at->frame, python_layout.frame_mark)))
        return 0;
    at->loop = python_pointer_at(loop, python_layout.loop_previous);
    return (uintptr_t)loop;
}

static size_t list_frames(void *notes, struct call *calls, size_t room)
{
    const struct trail *trail = &((struct notes *)notes)->trail;
    size_t depth = trail->depth;
    size_t count = 0;
    size_t anchored = 0;

    for (struct position at = innermost(); at.frame && depth && anchored < room;
         at.frame = caller_of(at.frame), depth--) {
        ASSERT(trail->steps[depth].frame == at.frame);
        if (count < room && runs_python_code(at.frame))
            calls[count++] = (struct call){key_of(at.frame), trail->hashes[depth], UINTPTR_MAX, at.frame};
        for (uintptr_t anchor = leave_loop(&at); anchor && anchored < count; anchored++)
            calls[anchored].anchor = anchor;
    }
    return count;
}

static long bytecode_offset(const void *frame)
{
    const char *code = code_of(frame);
    const char *bytecode = code + python_layout.code_bytecode;

    if (python_layout.minor == 10)
        return 2L * PYTHON_FIELD(int, frame, python_layout.frame_instruction);
    if (python_layout.free_threaded)
        bytecode = python_pointer_at(python_pointer_at(code, CODE_COPIES),
                                     (1 + PYTHON_FIELD(uint32_t, frame, FRAME_COPY_INDEX)) * sizeof(void *));
    return PYTHON_FIELD(char *, frame, python_layout.frame_instruction) - bytecode;
}

static void describe_frame(void *notes, const void *frame, struct call_description *description)
{
    const void *code = code_of(frame);

    python_copy_text(python_pointer_at(code, python_layout.code_name), description->function,
                     sizeof description->function);
    python_copy_text(python_pointer_at(code, python_layout.code_file), description->file,
                     sizeof description->file);
    description->line = python_line_at(&((struct notes *)notes)->lines, code, bytecode_offset(frame));
}

const struct interpreter python_interpreter = {"python", hash_frames, hash_frames_to_once, list_frames,
                                               describe_frame};

/* A code object and its strings have mostly left the cache. An answer is a hash of one, with a bit for yes.
 */
static bool is_sought(struct python_search *search, const void *frame)
{
    const void *code = code_of(frame);
    uint64_t key = hash_pair((uintptr_t)code, LOAD(*python_generation_of(code)));
    uint64_t *known = &search->answers[key % COUNT_OF(search->answers)];
    uint64_t answer = LOAD(*known);

    if ((answer ^ key) > 1) {
        answer = (key & ~1ULL) | python_frame_runs(frame, search->function, search->file);
        STORE(*known, answer);
    }
    return answer & 1;
}

const void *python_find_frame(struct python_search *search, const void *after)
{
    const void *frame = after ? caller_of(after) : python_is_known() ? innermost().frame : NULL;

    while (frame && (is_loops_own(frame) || !is_sought(search, frame)))
        frame = caller_of(frame);
    return frame;
}

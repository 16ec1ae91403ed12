"""`memprof check --growth` fails what has no bound, and passes what has one, whatever the length of the run.

`--growth-floor SIZE` is the rise in a site's bytes that is too small to fail. The cases hold for any default from
1 KiB to 8 KiB. Growth in the count of device objects has no floor.
"""

import random
from pathlib import Path

from harness import MEMPROF, functions
from kit import KIB, PASS, POCL, Wrong, check, compiled, holds, profiled, run, same, view

HERE = Path(__file__).parent / "growth"
LENGTHS = (40, 64, 65, 100, 129, 333, 1000)


def shapes(shape, steps):
    return [compiled(HERE / "shapes.c", "-lm"), shape, steps]


def loops(mode, iterations):
    return [compiled(HERE / "loops.c", "-lOpenCL"), mode, iterations]


def judge(argv, site, *rules):
    """`site` is the one function that grows, or None if none does."""
    status, report = check(argv, "--growth", *rules, env=POCL)
    same(status, 23 if site else 0, "status")
    found = report["findings"]
    same([(f["kind"], site in functions(f)) for f in found], [("growth", True)] if site else [], f"findings at {site}")
    return found[0] if site else None


def at_each_length(shape, site, lengths):
    wrong = {}
    for steps in lengths:
        try:
            judge(shapes(shape, steps), site)
        except Wrong as why:
            wrong.setdefault(str(why), []).append(steps)
    holds(not wrong, "; ".join(f"{why}, at {len(at)} of {len(lengths)} lengths: {at}" for why, at in wrong.items()))


def grows(shape, site="add_block", lengths=LENGTHS):
    at_each_length(shape, site, lengths)


def bounded(shape):
    at_each_length(shape, None, LENGTHS)


def test_linear():
    """16 KiB more in each step is growth."""
    grows("linear")


def test_doubling():
    """An array that doubles its capacity to take 64 KiB a step is growth, wherever the run stops."""
    grows("doubling", "resize_array", range(40, 1001, 20))


def test_every_tenth():
    """64 KiB more in every tenth step is growth."""
    grows("every-tenth")


def test_under_sawtooth():
    """Batches of eight blocks, of which one is kept each time, are growth."""
    grows("under-sawtooth")


def test_under_epochs():
    """Six epochs that each free all their blocks but one are growth, however long an epoch is."""
    grows("under-epochs")


def test_under_noise():
    """A block a step is growth, though up to six more come and go."""
    grows("under-noise")


def test_then_teardown():
    """16 KiB a step is growth, at that rate, though the last step frees it all."""
    grows("then-teardown")
    rate = judge(shapes("then-teardown", 200), "add_block")["bytes_per_step"]
    holds(abs(rate - 16 * KIB) <= 1.6 * KIB, f"{rate} bytes a step, not about {16 * KIB}")


def test_late_start():
    """16 KiB in each step of the last four tenths of the run is growth."""
    grows("late-start")


def test_behind_a_cache():
    """A site that fills a cache for four tenths of the run, and keeps 4 KiB a step throughout, grows."""
    grows("behind-a-cache")


def test_drip():
    """48 B a step is growth in a long run."""
    grows("drip", lengths=(2000, 5000, 50_000))


def test_warm_cache():
    """A cache that is full after a fifth of the run passes."""
    bounded("warm-cache")


def test_lru():
    """A cache that is full after six tenths of the run, and then replaces an entry a step, passes."""
    bounded("lru")


def test_sawtooth():
    """Three to nine blocks, in a cycle of seven steps, pass."""
    bounded("sawtooth")


def test_random_walk():
    """A queue whose depth wanders between 0 and 8 passes."""
    bounded("random-walk")


def test_one_late_rise():
    """1 MiB that is taken once, seven tenths into the run, passes."""
    bounded("one-late-rise")


def test_epochs():
    """Three epochs pass, of which each keeps a block a step and frees them at its end."""
    bounded("epochs")


def test_saturating():
    """A table that halves its distance from 1 MiB in each eighth of the run passes."""
    bounded("saturating")


def test_jitter():
    """One block that drifts between 200 and 224 B passes."""
    bounded("jitter")


def test_tiny_cache():
    """Twenty entries of 24 B that arrive evenly over the run are under the floor, and pass."""
    bounded("tiny-cache")


def test_floor_lowered():
    """With a floor of 0, those 480 B are growth, and a cache that levels off still is not."""
    judge(shapes("tiny-cache", 100), "add_block", "--growth-floor", "0")
    judge(shapes("warm-cache", 100), None, "--growth-floor", "0")


def test_floor_raised():
    """100 steps of 16 KiB pass under a floor of 2 MiB, and fail over one of 256 KiB."""
    judge(shapes("linear", 100), None, "--growth-floor", "2M")
    judge(shapes("linear", 100), "add_block", "--growth-floor", "256K")


def test_device_teardown():
    """A buffer kept in each iteration is growth, though all are freed before a last launch and clFinish."""
    for iterations in (40, 150):
        judge(loops("teardown", iterations), "keep_result")


def test_device_tiny_buffers():
    """A 4 B buffer kept in each of 40 iterations is growth, by its count."""
    judge(loops("tiny-buffers", 40), "keep_result")


def test_device_count_has_no_floor():
    """Those buffers are growth under a floor of 1 GiB too."""
    judge(loops("tiny-buffers", 40), "keep_result", "--growth-floor", "1G")


def test_fills_keep_events():
    """A loop of fills and waits has steps with no kernel, so an event kept in each iteration is growth."""
    same(judge(loops("fills-kept", 40), "clear_state")["object"], "event", "object")


def test_fills_release_events():
    """The same loop passes if it releases each event."""
    judge(loops("fills", 40), None)


def test_uploads_are_no_steps_beside_launches():
    """Five uploads that are waited for, then 40 launches that are, make 40 steps."""
    done, profile = profiled(loops("uploads", 40), POCL)
    same(done.returncode, 0, "status")
    same(view(profile)["steps"]["count"], 40, "steps")


def test_growth_under_the_floor_is_a_note():
    status, report = check(shapes("tiny-cache", 100), "--growth")
    same((status, [note["kind"] for note in report["notes"]]), (PASS, ["small_growth"]), "status and notes")


def test_run_shows_growth():
    for shape, shown in ("linear", True), ("sawtooth", False):
        summary = run([MEMPROF, "run", "--", *shapes(shape, 50)]).stderr
        same("add_block grows by 16.0 KiB" in summary, shown, f"whether {shape} is in the summary")


def test_the_verdict_holds_at_any_length():
    lengths = random.Random(14).sample(range(40, 3000), 6)
    for shape in ("linear", "under-sawtooth", "under-noise", "then-teardown", "late-start"):
        grows(shape, lengths=lengths)
    for shape in ("warm-cache", "lru", "sawtooth", "random-walk", "one-late-rise", "saturating"):
        at_each_length(shape, None, lengths)


def test_a_few_uploads_before_one_launch_leave_tags_to_age():
    """With one step, the buffer that lives through the whole run is persistent."""
    totals = view(profiled(loops("uploads", 1), POCL)[1])["totals"]
    same((totals["accelerator_persistent_bytes"], totals["accelerator_temp_bytes"]), (4096, 0), "persistent and temp")

"""memprof says who held memory at any moment, what changed between two, and who made each spike.

WHEN is a time since the start (`1.5s`, `200ms`), or `step:N`, the end of step N, from 1. With `view --at WHEN`, ops
and sites have `held_bytes`. With `--since WHEN` too, they have `change_bytes` and `change_allocs`, the signed changes
in what is live, and the greatest gain comes first. `--spikes` lists the highest separate local peaks, each with the
time at which it came. A row whose figure is zero may be left out.
"""

import functools
from pathlib import Path

from harness import MIB, functions
from kit import KIB, POCL, compiled, holds, profiled, same, view

HERE = Path(__file__).parent / "moments"
HOST, DEVICE = (), ("-DON_DEVICE", "-lOpenCL")
HOLDERS = ("settings", "parse", "solve", "render", "decode", "assemble", "scratch", "history", "backlog")
PHASES = {"parse": 24 * MIB, "solve": 40 * MIB, "render": 12 * MIB}


@functools.cache
def recorded(mode, flags):
    """A mode's profile, and the times that the program marked, in microseconds."""
    done, profile = profiled([compiled(HERE / "moments.c", *flags), mode], POCL)
    same(done.returncode, 0, "status")
    return profile, {name: int(micros) for name, micros in map(str.split, done.stdout.splitlines())}


def holder(row):
    """The holder that an op, or a row with a stack, belongs to; None for any other."""
    return next((name for name in (functions(row) if "stack" in row else [row["name"]]) if name in HOLDERS), None)


def by_holder(rows, key):
    sums = {name: sum(row[key] for row in rows if holder(row) == name) for name in HOLDERS}
    return {name: figure for name, figure in sums.items() if figure}


def tables(profile, *options):
    yield "ops", view(profile, "--top", "0", *options)["ops"]
    yield "sites", view(profile, "--top", "0", "--by", "site", *options)["sites"]


def held(profile, when, **want):
    for name, rows in tables(profile, "--at", when):
        same(by_holder(rows, "held_bytes"), want, f"{name} at {when}")


def changed(profile, since, at, want_bytes, want_allocs):
    for name, rows in tables(profile, "--since", since, "--at", at):
        same(by_holder(rows, "change_bytes"), want_bytes, f"change_bytes of {name}")
        same(by_holder(rows, "change_allocs"), want_allocs, f"change_allocs of {name}")
        same(holder(rows[0]), max(want_bytes, key=want_bytes.get), f"the first of {name}")
        changes = [row["change_bytes"] for row in rows]
        same(changes, sorted(changes, reverse=True), f"the order of {name}")


def phases_by_step(flags):
    profile, _ = recorded("phases", flags)
    for name, steps in {"parse": (1, 10), "solve": (11, 20), "render": (21, 30)}.items():
        for step in steps:
            held(profile, f"step:{step}", settings=2 * MIB, **{name: PHASES[name]})


def phases_by_time(flags):
    profile, marks = recorded("phases", flags)
    for name, size in PHASES.items():
        for when in (f"{marks[name] // 1000}ms", f"{marks[name] / 1e6:.2f}s"):
            held(profile, when, settings=2 * MIB, **{name: size})


def lower_spike(flags, placement):
    profile, marks = recorded("spike", flags)
    spikes = [spike for spike in view(profile, "--spikes")["spikes"] if spike["placement"] == placement]
    high = sorted((spike for spike in spikes if spike["bytes"] > 16 * MIB), key=lambda spike: spike["micros"])
    same([spike["bytes"] // MIB for spike in high], [72, 136], "the spikes over 16 MiB, in MiB")
    brief, highest = high
    holds(abs(brief["micros"] - marks["decode"]) < 150_000, f"it came at {marks['decode']} us, not {brief['micros']}")
    same(by_holder(brief["holders"], "bytes"), {"settings": 8 * MIB, "decode": 64 * MIB}, "its holders")
    same((brief["holders"][0]["op"], highest["holders"][0]["op"]), ("decode", "assemble"), "each spike's first op")


def gainer_first(flags):
    changed(
        recorded("drift", flags)[0],
        "step:10",
        "step:30",
        {"history": 10 * MIB, "backlog": -20 * 128 * KIB},
        {"history": 20, "backlog": -20},
    )


def test_phases_by_step():
    """Beside 2 MiB of settings, parse holds 24 MiB in steps 1-10, solve 40 MiB in 11-20, and render 12 MiB in 21-30."""
    phases_by_step(HOST)


def test_phases_by_time():
    """The middle of each of those phases of 600 ms, in seconds or in milliseconds, has the same holders."""
    phases_by_time(HOST)


def test_no_steps():
    """In a run with no steps, parse holds 24 MiB for 600 ms and then render 12 MiB, though neither makes a call."""
    profile, marks = recorded("quiet", HOST)
    held(profile, f"{marks['parse'] // 1000}ms", parse=24 * MIB)
    held(profile, f"{marks['render'] // 1000}ms", render=12 * MIB)


def test_one_step_of_a_ramp():
    """At the end of step 7, history has 7 blocks of 512 KiB, backlog 33 of 128 KiB, and scratch 8 of 4 MiB."""
    held(recorded("drift", HOST)[0], "step:7", history=7 * 512 * KIB, backlog=33 * 128 * KIB, scratch=32 * MIB)


def test_lower_spike():
    """decode holds 64 MiB for 5 ms, and assemble later 128 MiB, with ripples on it: two spikes, of 72 and 136 MiB."""
    lower_spike(HOST, "host")


def test_gainer_first():
    """From step 10 to 30 history gains 10 MiB and is first; backlog loses 2.5; scratch churns 640 MiB and gains 0."""
    gainer_first(HOST)


def test_change_between_times():
    """From the middle of the first phase to that of the last, render gains 12 MiB and parse loses 24."""
    profile, marks = recorded("phases", HOST)
    changed(
        profile,
        f"{marks['parse'] // 1000}ms",
        f"{marks['render'] // 1000}ms",
        {"render": 12 * MIB, "parse": -24 * MIB},
        {"render": 1, "parse": -1},
    )


def test_device_phases_by_step():
    """OpenCL buffers have the same holders by step as host blocks."""
    phases_by_step(DEVICE)


def test_device_phases_by_time():
    """OpenCL buffers have the same holders by time as host blocks."""
    phases_by_time(DEVICE)


def test_device_lower_spike():
    """OpenCL buffers make the same two spikes, in the accelerator placement."""
    lower_spike(DEVICE, "accelerator")


def test_device_gainer_first():
    """Of OpenCL buffers too, the site that gains 10 MiB comes first."""
    gainer_first(DEVICE)


def test_long_run_answers():
    """In 100,000 steps history keeps 256 B a step, to within a tenth, and solve has 32 MiB from 40,000 to 60,000."""
    profile, _ = recorded("long", HOST)
    for step, solve in ((30_000, 0), (50_000, 32 * MIB), (90_000, 0)):
        for name, rows in tables(profile, "--at", f"step:{step}"):
            found = by_holder(rows, "held_bytes")
            same(found.get("solve", 0), solve, f"solve in {name} at step {step}")
            holds(abs(found["history"] - 256 * step) <= 25.6 * step, f"{name} at step {step}: {found}")


def test_long_run_is_small():
    """That run, with 200 sites that keep changing, has a profile of under 5 MB."""
    profile, _ = recorded("long", HOST)
    same(view(profile)["steps"]["count"], 100_000, "steps")
    holds(profile.stat().st_size < 5_000_000, f"the profile is {profile.stat().st_size:,} bytes")

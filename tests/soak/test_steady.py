"""Real programs with a steady load: `--growth` passes each time, and each time finds growth that is planted."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import MEMPROF, ffmpeg, functions
from kit import compiled
from servers import mpv, redis

RUNS = int(os.environ.get("SOAK_RUNS", 10))
# mpv runs long enough for Lua to collect its garbage several times.
PROGRAMS = {
    "mpv": mpv("--frames=8000", "--untimed", "av://lavfi:testsrc=s=160x120:r=60"),
    "ffmpeg": ffmpeg("opencl=d:0.0", "avgblur_opencl", size="160x120", seconds=30),
    "vkcube": ["vkcube", "--c", "600"],
}


def record(here, name, display, behind):
    if name != "redis":
        return here.preloaded(*PROGRAMS[name], behind=behind, DISPLAY=display)
    with redis(here, LD_PRELOAD=f"{here.shim} {behind}", MEMPROF_STEP="time:20") as socket:
        load = "redis-benchmark -q -n 10000 -r 500 -d 200 -c 10 -t set,get,incr,hset -P 4 -s".split()
        for _ in range(20):
            subprocess.run([*load, socket], check=True, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("planted", [False, True])
@pytest.mark.parametrize("name", [*PROGRAMS, "redis"])
def test_growth(here, display, name, planted):
    behind = compiled(Path(__file__).parent / "programs/plant.c", "-shared", "-fPIC") if planted else ""
    # libplacebo 4.208 really loses 32 bytes a frame, as valgrind agrees.
    (here.path / "known.supp").write_text("leak:pl_render_image_mix\n")
    for _ in range(RUNS):
        record(here, name, display, behind)
        report = json.loads(
            here.native(MEMPROF, "check", "--growth", "--suppressions=known.supp", "--json", status=None).stdout
        )
        assert [functions(finding)[0] for finding in report["findings"]] == ["planted_growth"] * planted, report
        assert report["verdict"] == ("fail" if planted else "pass"), report


@pytest.mark.parametrize("name", ["vkcube", "mpv", "ffmpeg"])
def test_waste_is_known_on_real_vulkan_programs(here, display, name):
    words = ffmpeg("vulkan=d:0", "hflip_vulkan") if name == "ffmpeg" else PROGRAMS[name]
    here.preloaded(*words, DISPLAY=display)
    view = here.view("--waste")
    unknown = sum(row["bytes"] for row in view["waste"] if row["kind"] == "unknown")
    assert unknown < view["peak"]["accelerator_bytes"] / 2, view["waste"]

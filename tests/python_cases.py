"""What must hold on every interpreter. A subclass supplies the fixture `python`."""

import json

import pytest
from harness import SCRIPTS, functions, python_frames


class FrameCases:
    @pytest.mark.parametrize("seed", [1, 2])
    @pytest.mark.parametrize(
        "script, least",
        [("random_calls.py", 40), ("wandering_calls.py", 200), ("importing_calls.py", 200), ("switching_calls.py", 50)],
    )
    def test_stacks_equal_the_interpreters_own_tracebacks(self, here, python, script, least, seed):
        if script == "switching_calls.py" and "3.14t" in str(python):
            pytest.skip("with no GIL, greenlet crashes on this by itself")
        expected = json.loads(here.preloaded(python, SCRIPTS / script, seed).stdout)
        recorded, summed = {}, {}
        for size, stack in expected.items():
            summed[str(stack)] = summed.get(str(stack), 0) + int(size)
        for site in here.view("--by", "site", "--sort", "bytes", "--top", 2000)["sites"]:
            if site["space"] == "malloc" and site["bytes"] > 1_000_000 * site["allocs"]:
                stack = str([list(frame) for frame in python_frames(site)])
                recorded[stack] = recorded.get(stack, 0) + site["bytes"]
        assert len(summed) >= least and recorded == summed

    def test_a_stack_is_whole_again_after_an_import_that_was_too_deep(self, here, python):
        (here.path / "deep.py").write_text(
            "import ctypes, sys\n"
            "libc = ctypes.CDLL(None)\n"
            "sys.setrecursionlimit(5000)\n"
            "def descend(depth):\n"
            "    if depth: descend(depth - 1)\n"
            "    libc.malloc(7000001 if depth == 2500 else 1)\n"
            "descend(2500)\n"
        )
        (here.path / "main.py").write_text("import deep\n")
        here.preloaded(python, "main.py")
        (site,) = [s for s in here.view("--by", "site", "--top", 20)["sites"] if s["bytes"] == 7000001]
        assert python_frames(site)[-1][1].endswith("main.py")

    def test_c_frames_lie_between_the_python_frames_that_they_join(self, here, python):
        source = (
            "import ctypes\n"
            "def weigh(item): return ctypes.CDLL(None).malloc(7000001)\n"
            "def inner(): sorted([0], key=weigh)\n"
            "def outer(): inner()\n"
            "outer()"
        )
        here.preloaded(python, "-c", source)
        (site,) = [s for s in here.view("--by", "site", "--top", 20)["sites"] if s["bytes"] == 7000001]
        names = [frame["function"] for frame in site["stack"]]
        assert [frame[::2] for frame in python_frames(site)] == [
            ("weigh", 2),
            ("inner", 3),
            ("outer", 4),
            ("<module>", 5),
        ]
        assert names.index("ffi_call") < names.index("weigh") < names.index("inner") - 3
        assert names.index("outer") - names.index("inner") < names.index("inner") - names.index("weigh")
        assert "language" not in site["stack"][-1]

    def test_a_function_stands_inside_the_c_code_that_called_it_this_time(self, here, python):
        source = (
            "import ctypes, functools\n"
            "def take(size): ctypes.CDLL(None).malloc(size)\n"
            "for size, function in (7000001, take), (7000002, functools.partial(take)): function(size)"
        )
        here.preloaded(python, "-c", source)
        stacks = {site["bytes"]: functions(site) for site in here.view("--by", "site", "--top", 20)["sites"]}
        direct, wrapped = (stacks[size].index("<module>") - stacks[size].index("take") for size in (7000001, 7000002))
        assert direct < wrapped

    def test_hard_places_change_nothing(self, here, python):
        assert here.preloaded(python, SCRIPTS / "hazards.py", status=7).stdout == "done\n"
        view = here.view("--by", "site", "--sort", "bytes", "--top", 50, ".")
        stacks = {site["bytes"]: [frame[0] for frame in python_frames(site)] for site in view["sites"]}
        assert stacks[7_000_001][:2] == ["churn", "descend"] and len(stacks[7_000_001]) > 200
        assert stacks[7_000_002][:2] == ["churn", "wait"]
        assert stacks[7_000_003] == ["churn", "in_child", "<module>"]
        assert any("stacks are cut" in note for note in view["notes"])

    def test_a_clean_script_passes(self, here, python):
        assert here.check("--", python, "-c", "import asyncio, json, ssl")["verdict"] == "pass"

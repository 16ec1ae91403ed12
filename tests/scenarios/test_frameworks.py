"""Framework ops, through the calls that libtorch makes. The real frameworks are in tests/interop."""

import csv
import re

import pytest
from harness import DATA, PYTHON, op, parts

STEPS, SCRATCH, OUTPUT, GRADIENT, STATE, CACHE = 10, 1000, 20000, 300000, 4000000, 77


def assert_account(view):
    assert parts(op(view, "encode/aten::mm")) == (STEPS * SCRATCH, STEPS * OUTPUT, CACHE)
    assert parts(op(view, "MmBackward0/aten::mm")) == (STEPS * SCRATCH, STEPS * GRADIENT, 0)
    assert parts(op(view, "Optimizer.step#SGD.step/aten::empty")) == (0, 0, STATE)
    assert (view["steps"]["count"], view["steps"]["rule"]) == (STEPS, "optimizer")
    assert op(view, "encode/aten::mm")["calls"] == STEPS


@pytest.mark.portable
@pytest.mark.both_builds
def test_scratch_output_and_persistent(here):
    view = here.profile("torch_calls")
    assert_account(view)
    assert sum(site["host_output_bytes"] for site in view["sites"]) == STEPS * (OUTPUT + GRADIENT)


def test_the_sample_of_format_2(here):
    assert_account(here.view(DATA / "format-2.pb"))


def test_a_marker_decides_the_tag_and_keeps_its_name(here):
    view = here.profile("torch_calls", "marked")
    assert parts(op(view, "Trainer::outer/marked/aten::add")) == (SCRATCH, 0, OUTPUT)
    here.check("--max-op-peak", f"marked/*={OUTPUT}", status=3)
    here.check("--max-op-peak", f"marked={OUTPUT + SCRATCH}")
    here.check("--max-op-peak", f"marked={OUTPUT - 1}", status=23)


def test_groupings(here):
    here.preloaded("torch_calls")
    by_type = op(here.view("--by", "type"), "aten::mm")
    assert parts(by_type) == (2 * STEPS * SCRATCH, STEPS * (OUTPUT + GRADIENT), CACHE) and by_type["calls"] == 2 * STEPS
    by_scope = here.view("--by", "scope")
    assert parts(op(by_scope, "encode")) == (STEPS * SCRATCH, STEPS * OUTPUT, CACHE)
    assert not any("aten::" in row["path"] for row in by_scope["ops"])


def test_per_step_leaves_out_the_first(here):
    here.preloaded("torch_calls")
    view = here.view("--per-step")
    assert parts(op(view, "encode/aten::mm")) == (SCRATCH, OUTPUT, 0)
    assert parts(view["totals"]) == (2 * SCRATCH, OUTPUT + GRADIENT, 0)
    assert "two steps" in here.tool("view", "--per-step", DATA / "format-1.pb", status=2).stderr


def test_the_peak_is_split(here):
    view = here.profile("torch_calls")
    split = view["training"]["host"]
    assert (split["gradients_bytes"], split["optimizer_bytes"], split["activations_bytes"]) == (GRADIENT, STATE, OUTPUT)
    assert sum(split.values()) == view["peak"]["host_bytes"]


def test_text_and_csv_have_the_three_parts(here):
    here.preloaded("torch_calls")
    assert re.search(r"scratch +output +persist", here.tool("view").stdout)
    rows = csv.DictReader(here.tool("export", "--format", "csv", "-o", "-").stdout.splitlines())
    assert {row["path"]: int(row["host_output_bytes"]) for row in rows}["encode/aten::mm"] == STEPS * OUTPUT


def test_step_stats_have_output_apart(here, schema):
    here.preloaded("torch_calls")
    records = schema.RunMetadata.FromString((here.path / "run_meta.pb").read_bytes()).step_stats.dev_stats[0].node_stats
    (record,) = [r for r in records if r.node_name == "encode/aten%3A%3Amm"]
    assert (record.memory_stats.temp_memory_size, record.memory_stats.persistent_memory_size) == (
        STEPS * SCRATCH,
        CACHE,
    )
    assert record.output[0].tensor_description.allocation_description.requested_bytes == STEPS * OUTPUT


def test_frameworks_can_be_turned_off(here):
    view = here.profile("torch_calls", MEMPROF_FRAMEWORKS="off")
    assert not view["steps"]["count"] and not any("aten::" in row["path"] for row in view["ops"])


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda p: p.frames.parent_distance.__setitem__(1, 0), "cycle"),
        (lambda p: p.frames.parent_distance.__setitem__(1, 2), "out of range"),
        (lambda p: p.frames.parent.append(0), "differ in length"),
        (lambda p: p.site_details.site.__setitem__(0, 1 << 20), "out of range"),
        (lambda p: p.site_details.output_bytes.__setitem__(0, 1 << 60), "impossible"),
        (lambda p: setattr(p.ops[1], "type", 1 << 20), "out of range"),
    ],
)
def test_damage_is_refused(here, schema, damage, cause):
    message = schema.RunMetadata.FromString((DATA / "format-2.pb").read_bytes())
    damage(message.profile)
    (here.path / "bad.pb").write_bytes(message.SerializeToString())
    assert cause in here.tool("view", "bad.pb", status=2).stderr


@pytest.mark.parametrize(
    "body, status",
    [
        ("torch_ask();", 0),
        ("for (int i = 0; i < 2; i++) torch_ask();", 23),
        ("omp_lose();", 23),
        ("torch_lose();", 23),
    ],
)
def test_what_a_frameworks_library_loses_once_is_a_note_in_a_c_program(here, body, status):
    lose = "void *volatile %s_block; void %s_lose(void) { %s_block = malloc(104); %s_block = 0; }"
    for name, source in (
        ("omp", lose % (("omp",) * 4)),
        ("torch", lose % (("torch",) * 4) + " void torch_ask(void) { omp_lose(); }"),
    ):
        (here.path / f"{name}.c").write_text("#include <stdlib.h>\nvoid omp_lose(void);\n" + source)
        here.native("cc", "-shared", "-fPIC", f"{name}.c", "-o", f"lib{name}_like.so")
    declared = "void torch_ask(void), torch_lose(void), omp_lose(void);"
    (here.path / "app.c").write_text(f"{declared} int main(void) {{ {body} }}")
    here.native("cc", "app.c", "-o", "app", "-L.", "-Wl,-rpath,$ORIGIN", "-ltorch_like", "-lomp_like")
    here.check("--", "./app", status=status)
    here.check("--strict", status=23)


def test_what_a_plugin_needs_beside_a_framework_is_unloaded_with_it_and_followed_again(here):
    functions = "get_name op_desc nbytes backend_buffer_is_host backend_buffer_init_tensor".split()
    compute = "ggml_backend_sched_graph_compute_async"
    libraries = {
        "ggml": "".join(f"void ggml_{name}(void) {{}}" for name in functions) + f"void {compute}(void) {{}}",
        "other": f'void run(void) {{ {compute}(); }} __attribute__((destructor)) void bye() {{ write(1, "-", 1); }}',
        "plugin": "void work(void) { run(); }",
    }
    needs = []
    for name, source in libraries.items():
        (here.path / f"{name}.c").write_text(source)
        here.native("cc", "-w", "-shared", "-fPIC", f"{name}.c", "-o", f"{name}.so", *needs)
        needs = [f"./{name}.so"]
    script = (
        "import ctypes, _ctypes\nfor _ in range(4):\n"
        "    plugin = ctypes.CDLL('./plugin.so')\n"
        "    plugin.work(); _ctypes.dlclose(plugin._handle); print('+', end='')"
    )
    assert here.preloaded(PYTHON, "-uc", script).stdout == "-+" * 4
    assert here.view()["steps"]["count"] == 4

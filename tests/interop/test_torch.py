"""PyTorch 2.3 and 2.10. The figures are derived in the scripts' headers."""

import re

import pytest
from environments import environment, python_of
from harness import MIB, SCRIPTS, labelled_line, op, parts
from pytest import approx
from recipes import NEEDS_PYTORCH, follow

TRAIN = SCRIPTS / "torch_train.py"
STEPS = 20


@pytest.fixture(params=["torch-old", "torch-new"])
def python(request):
    return python_of(request.param)


def output(view, path):
    """Beside its tensor, each call makes a few small objects."""
    return approx(op(view, path)["host_output_bytes"], rel=0.01)


def test_the_recipe(here):
    follow(here, NEEDS_PYTORCH, environment("torch-new") / "bin")


def test_training(here, python):
    assert here.check("--leaks", "all", "--growth", "--", python, TRAIN)["verdict"] == "pass"
    view, per_step = here.view(), here.view("--per-step")
    for path, size in (
        ("Net/features/0/aten::conv2d", 8_388_608),
        ("Net/features/1/aten::relu", 8_388_608),
        ("Net/features/2/aten::avg_pool2d", 131_072),
        ("Net/head/aten::linear", 524_288),
        ("aten::softmax", 524_288),
        ("AddmmBackward0/aten::mm", 16_908_288),
    ):
        assert STEPS * size == output(view, path) and size == output(per_step, path)
    assert parts(op(view, "aten::logsumexp"))[0] == approx(STEPS * 524_288, rel=0.02)
    assert op(view, "Optimizer.step#SGD.step")["inclusive"]["host_persistent_bytes"] == approx(16_795_392, rel=0.001)
    assert (view["steps"]["count"], view["steps"]["rule"]) == (STEPS, "optimizer")
    assert view["training"]["host"]["weights_bytes"] == approx(16_795_392, rel=0.001)
    # Their order depends on the caches that the CPU's kernels keep.
    under_net = re.search(r"^Net .*\n((?:  .*\n)+)", here.tool("view").stdout, re.M)[1]
    assert {"features", "head"} <= set(re.findall(r"^  (\w+) ", under_net, re.M))


def test_agreement_with_torch_profiler(here, python):
    """It counts only tensors, so what an op keeps after its first call, such as MKL's cache, is left out."""
    theirs = re.findall(r"([\d,]+) (.*)", here.native(python, TRAIN, "--oracle").stdout)
    here.preloaded(python, TRAIN)
    rows = here.view()["ops"]
    large = {name: int(size.replace(",", "")) for size, name in theirs if re.fullmatch(r"aten::\w+|\w+Backward0", name)}
    compared = 0
    for name, size in large.items():
        outermost = [r for r in rows if r["name"] == name and not re.search("Backward|Optimizer", r["parent"] or "")]
        if size >= 2 * MIB and name not in ("aten::empty", "LogsumexpBackward0"):
            assert sum(row["inclusive"]["host_output_bytes"] for row in outermost) == approx(size, rel=0.02), name
            compared += 1
    assert compared >= 8


def test_a_kept_tensor_is_found_with_its_line(here, python):
    finding = here.check("--growth", "--", python, TRAIN, "--leak", status=23)["findings"][0]
    assert (finding["op"], finding["line"]) == ("aten::softmax", labelled_line(TRAIN, "kept"))
    assert finding["bytes_per_step"] == 524_288


def unchanged(here, python, case):
    words = [python, SCRIPTS / "torch_hazards.py", case]
    assert here.preloaded(*words).stdout == here.native(*words).stdout != ""
    return here.view(".")


def test_inference_has_steps(here, python):
    view = unchanged(here, python, "inference")
    assert (view["steps"]["count"], view["steps"]["rule"]) == (5, "call")
    assert 5 * MIB == output(view, "Block/layers/0/aten::linear") and 5 * MIB == output(
        view, "Block/layers/1/aten::tanh"
    )


def test_scopes_end_with_an_exception(here, python):
    view = unchanged(here, python, "exceptions")
    assert op(view, "wrong/Block/layers/0/aten::linear")["calls"] == 3 and op(view, "right/aten::sigmoid")["calls"] == 1


@pytest.mark.parametrize("case", ["compiled", "profiled"])
def test_torchs_own_tools_behave_as_without_us(here, python, case):
    assert any(row["name"] == "aten::tanh" for row in unchanged(here, python, case)["ops"])


def test_openmp_workers_stay_in_the_op(here, python):
    """Each element of a row is sorted as a pair of 16 bytes."""
    assert parts(op(unchanged(here, python, "workers"), "aten::topk"))[0] == approx(4 * 16 * 512 * 512, rel=0.02)


def test_loader_processes(here, python):
    view = unchanged(here, python, "loader")
    assert len(view["processes"]) >= 3
    assert sum(sum(parts(row)) for row in view["ops"] if row["name"] == "aten::cos") == approx(6 * MIB, rel=0.02)


def test_a_loader_passes_unless_its_workers_keep_their_samples(here, python):
    words = "--growth", "--", python, SCRIPTS / "torch_hazards.py", "loading"
    here.check(*words)
    line = labelled_line(SCRIPTS / "torch_hazards.py", "hoarded")
    assert f"aten::rand at torch_hazards.py:{line}" in str(here.check(*words, "--leak", status=3)["notes"])


def test_an_evaluation_that_keeps_its_activations_does_not_pass(here, python):
    """Each of its 100 calls keeps 64 * 1024 * 4 bytes of tanh's, which is 25 MiB."""
    words = "--growth", "--", python, SCRIPTS / "torch_hazards.py", "evaluating"
    here.check(*words)
    line = labelled_line(SCRIPTS / "torch_hazards.py", "evaluated")
    notes = str(here.check(*words, "--leak", status=3)["notes"])
    assert "piled up 25." in notes and f"aten::tanh at torch_hazards.py:{line}" in notes


def test_a_sum_of_losses_is_explained(here, python):
    script = SCRIPTS / "torch_hazards.py"
    first = here.tool("check", "--growth", "--", python, script, "summing", status=23).stdout.partition("growth: ")[0]
    assert f"torch_hazards.py:{labelled_line(script, 'summed')} " in first and "autograd graph" in first


def test_a_transformer(here):
    weights = int(here.preloaded(python_of("torch-new"), SCRIPTS / "models.py", "transformer").stdout)
    view = here.view("--per-step")
    assert 8 * 128 * 1024 * 4 == output(view, "TransformerEncoder/layers/2/linear1/aten::linear")
    split = view["training"]["host"]
    assert (split["weights_bytes"], split["optimizer_bytes"]) == approx((weights, 2 * weights), rel=0.02)
    here.check("--leaks", "all", "--growth")


def test_a_program_in_cxx(here):
    prefix = environment("torch-new")
    includes = [f"-I{prefix}/include", f"-I{prefix}/include/torch/csrc/api/include"]
    libraries = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-ltorch_cpu", "-lc10", f"{prefix}/lib/libstdc++.so.6"]
    (here.path / "app.cc").write_text(
        "#include <ATen/ops/ones.h>\n#include <ATen/ops/relu.h>\n"
        "int main() { auto a = at::ones({512, 512}); for (int i = 0; i < 3; i++) at::relu(a); }"
    )
    here.native("g++", "-std=c++17", "app.cc", "-o", "app", *includes, *libraries, "-Wl,--allow-shlib-undefined")
    assert here.check("--", "./app")["verdict"] == "pass"
    assert 3 * MIB == output(here.view(), "aten::relu")

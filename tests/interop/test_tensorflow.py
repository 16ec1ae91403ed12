"""TensorFlow 2.19. The figures are derived in the script's header."""

import json
import re
from pathlib import Path

import pytest
from environments import python_of
from harness import SCRIPTS, functions, op, parts
from pytest import approx

TRAIN = SCRIPTS / "tf_train.py"
STEPS = 20
OUTPUTS = {"hidden/product": 2_097_152, "logits/product": 524_288, "update/slope": 4_194_304}
ALLOCATORS = ("tsl::port::AlignedMalloc", "tsl::BFCAllocator::AllocateRaw")


@pytest.fixture
def python():
    return python_of("tensorflow")


@pytest.mark.parametrize("onednn", [0, 1])
@pytest.mark.parametrize("flags, steps", [([], STEPS), (["--session"], STEPS + 1)])
def test_training(here, python, onednn, flags, steps):
    here.check("--leaks", "all", "--growth", "--", python, TRAIN, *flags, TF_ENABLE_ONEDNN_OPTS=onednn)
    view = here.view("--peak")
    for node, size in OUTPUTS.items():
        assert parts(op(view, node))[1] == approx(STEPS * size, rel=0.01)
    assert parts(op(view, "hidden/folded"))[0] == approx(STEPS * 2_097_152, rel=0.01)
    assert (view["steps"]["count"], view["steps"]["rule"], op(view, "hidden/folded")["type"]) == (steps, "call", "Sum")
    # With a pool too, each byte of the peak counts once, but for what each other thread has in flight.
    assert sum(row["at_peak_bytes"] for row in view["ops"]) == approx(view["peak"]["host_bytes"], rel=0.002)
    assert any(row["path"] == "(cached)" and row["peak_bytes"] for row in view["ops"]) == bool(onednn)


def holds_tensor_data(site):
    names = [name.split("(")[0] for name in functions(site)]
    return names[0] in ALLOCATORS and "tensorflow::Tensor::Tensor" in names


@pytest.mark.parametrize("onednn", [0, 1])
def test_eager_ops_have_their_types(here, python, onednn):
    here.preloaded(python, TRAIN, "--eager", TF_ENABLE_ONEDNN_OPTS=onednn)
    view = here.view("--by", "site", "--op", "MatMul", "--top", 0, "--frames", 4)
    assert op(view, "MatMul")["calls"] == 3 * STEPS and not view["steps"]["count"]
    # With no steps, the code that the first call generates may be an output too, and its size depends on the CPU.
    tensors = filter(holds_tensor_data, view["sites"])
    assert sum(site["host_output_bytes"] for site in tensors) == STEPS * sum(OUTPUTS.values())


def test_agreement_with_run_metadata(here, python):
    text = here.preloaded(python, TRAIN, "--oracle", TF_ENABLE_ONEDNN_OPTS=1).stdout
    view = here.view()
    rows = re.findall(r"(\S+) +allocated +(\d+) +of which temp +(\d+)", text.replace(",", ""))
    large = [(node, int(size), int(temp)) for node, size, temp in rows if int(size) > 10**7]
    assert len(large) >= 4
    for node, size, temp in large:
        scratch, output, _ = parts(op(view, node))
        assert output == approx(size - temp, abs=0.02 * size) and (not temp or scratch == approx(temp, rel=0.02))


@pytest.mark.parametrize("onednn", [0, 1])
def test_a_kept_tensor_is_found(here, python, onednn):
    result = here.check("--growth", "--", python, TRAIN, "--leak", TF_ENABLE_ONEDNN_OPTS=onednn, status=23)
    assert (result["findings"][0]["op"], result["findings"][0]["bytes_per_step"]) == ("logits/product", 524_288)


def test_tfprof_reads_the_nodes(here, python):
    here.preloaded(python, TRAIN)
    ours = here.view()["totals"]
    oracle = Path(__file__).parent / "tfprof_oracle.py"
    theirs = json.loads(here.native(python, oracle, "run_meta.pb").stdout)["totals"]
    assert (theirs["host_temp_bytes"], theirs["output_bytes"], theirs["host_persistent_bytes"]) == parts(ours)


def test_weights_that_an_update_has_moved_are_still_weights(here, python):
    """The backward pass reads an inner layer's, so its update makes a copy, and for a moment there are two."""
    weights = int(here.preloaded(python, SCRIPTS / "models.py", "keras", 1024).stdout)
    assert 0.98 * weights <= here.view()["training"]["host"]["weights_bytes"] <= 2 * weights


def test_a_nodes_regression_warns_that_nodes_vary(here, python):
    words = [python, SCRIPTS / "models.py", "keras"]
    here.preloaded(*words, 1024, MEMPROF_OUT="old.pb")
    assert "timing of its threads" in here.tool("check", "--baseline", "old.pb", "--", *words, 2048, status=23).stdout


def test_keras(here, python):
    weights = int(here.preloaded(python, SCRIPTS / "models.py", "keras").stdout)
    view = here.view("--per-step")
    assert view["steps"]["count"] == 14
    assert view["training"]["host"]["weights_bytes"] == approx(weights, rel=0.02)
    forward = [row for row in view["ops"] if "/wide" in row["path"] and "gradient_tape" not in row["path"]]
    assert max(row["host_output_bytes"] for row in forward) == approx(64 * 2048 * 4, rel=0.01)
    here.check("--leaks", "all")

"""What only a machine with a GPU can show. It needs the built tree and Python's standard library, and uses nvcc,
nvidia-smi and PyTorch where they are. Exits with 1 if anything differs, and with 3 if no GPU was tried."""

import functools
import json
import os
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from harness import ENVIRONMENT, MEMPROF, MIB, PROGRAMS, op, total  # noqa: E402
from kit import FAIL, PASS, Missing, Wrong, check, holds, profiled, run, same, scratch, view  # noqa: E402

HERE = Path(__file__).resolve().parent
CASES = []

# The tests' own choice of software drivers does not apply here.
for setting in "OCL_ICD_VENDORS", "VK_ICD_FILENAMES":
    del ENVIRONMENT[setting]
ENVIRONMENT.update({k: v for k, v in os.environ.items() if k in ("OCL_ICD_VENDORS", "VK_ICD_FILENAMES")})


def case(*variants):
    return lambda function: CASES.extend((function, variant) for variant in variants or [None])


def about(got, want, what, share):
    holds(abs(got - want) <= share * want, f"{what}: {got}, not about {want}")


@functools.cache
def gpus():
    return [row for row in json.loads(run([MEMPROF, "devices", "--json"]).stdout)["devices"] if not row["software"]]


def gpu_of(api):
    for device in gpus():
        for entry in device["apis"]:
            if entry["api"] == api:
                return device, entry["index"]
    raise Missing(f"no GPU has {api}")


@functools.cache
def built(*flags):
    gpu_of("cuda")
    if not shutil.which("nvcc"):
        raise Missing("no nvcc")
    output, toolkit = scratch() / "runtime", Path(shutil.which("nvcc")).resolve().parent.parent
    words = ["nvcc", "-g", "-arch=native", HERE / "runtime.cu", "-o", output, f"-Xlinker=-rpath={toolkit}/lib64"]
    done = run([*words, *flags], timeout=600)
    if done.returncode:
        raise Missing(f"nvcc says {done.stderr[-300:]}")
    return output


def recorded(argv, **variables):
    done, profile = profiled(argv, variables, timeout=600)
    same(done.returncode, 0, f"{done.stderr[-600:]}status")
    return done.stdout, view(profile, "--top", "0", "--by", "site")


def owned(report, key, placement="accelerator"):
    return total(report["spaces"], key, api="cuda", placement=placement, alias=False)


@case("static", "shared")
def counts_under_cudart(linking):
    _, report = recorded([built(f"--cudart={linking}"), "work"])
    same((owned(report, "bytes"), owned(report, "bytes", "host")), (72 * MIB, 2 * MIB), "device and pinned bytes")
    same((op(report, "spin")["launches"], report["verdict"]["kind"]), (5, "gpu"), "launches and verdict")
    (device,) = [row for row in report["devices"] if row["used"]]
    same([device["transfers"][way]["bytes"] for way in ("to_device", "from_device")], [2 * MIB, MIB], "copies")
    holds(device["driver_used_bytes"] >= 64 * MIB, f"the driver's figure is under ours: {device}")
    return f"the driver has {device['unaccounted_bytes'] / MIB:.0f} MiB besides"


@case("work", "fork", "leak", "leak-and-reset")
def the_leak_gate(mode):
    status, report = check([built(), mode])
    expected = [("memory", 4 * MIB)] if "leak" in mode else []
    same([(finding["object"], finding["bytes"]) for finding in report["findings"]], expected, "findings")
    same(status, FAIL if expected else PASS, "status")


@case()
def the_workspace_of_cublas():
    _, report = recorded([built("-DWITH_LIBRARIES", "-lcublas"), "cublas"])
    inside = [site for site in report["sites"] if any("cublas" in frame["module"] for frame in site["stack"])]
    workspace = total(inside, "bytes", placement="accelerator")
    holds(workspace > 0 and report["verdict"]["kind"] == "gpu", "no workspace or no launch was seen")
    same(owned(report, "live_bytes"), 0, "live after the handle's end")
    return f"{workspace / MIB:.1f} MiB"


def trained(mode, **variables):
    gpu_of("cuda")
    if run([sys.executable, "-c", "import torch; assert torch.cuda.is_available()"]).returncode:
        raise Missing(f"{sys.executable} has no PyTorch with CUDA")
    output, report = recorded([sys.executable, HERE / "train.py", mode], **variables)
    return json.loads(output.splitlines()[-1]), report


@case("backend:native", "expandable_segments:True", "backend:cudaMallocAsync", "graph")
def the_allocator_of_pytorch(setting):
    """Its convolution brings in cuDNN. What the libraries allocate for themselves is not PyTorch's."""
    settings = {"MEMPROF_TIMING": 1} if setting == "graph" else {"PYTORCH_CUDA_ALLOC_CONF": setting}
    own, report = trained("graph" if setting == "graph" else "plain", **settings)
    sites = [site for site in report["sites"] if any("c10_cuda" in frame["module"] for frame in site["stack"][:12])]
    regions = sum(site["live_bytes"] for site in sites if site["api"] == "cuda" and site["placement"] != "host")
    if "Async" in setting:
        about(regions, own["allocated"], "blocks from the driver's pool", 0.01)
    else:
        same(regions, own["reserved"], "segments")
        same(total(report["pools"], "live_bytes", placement="accelerator"), own["allocated"], "pieces")
    holds(any(row["path"].endswith("aten::conv2d") for row in report["ops"]), "no operator is named")


@case()
def torch_profiler_still_works():
    holds(trained("profiled")[0]["kernels"] > 0, "it saw no kernel")


@case()
def identity_is_that_of_nvidia_smi():
    device, _ = gpu_of("cuda")
    listing = run(["nvidia-smi", "--query-gpu=uuid,pci.bus_id", "--format=csv,noheader"]).stdout.lower()
    holds(
        any(device["uuid"] in line and device["pci"] in line for line in listing.splitlines()), f"{device}\n{listing}"
    )
    same(sum(row["pci"] == device["pci"] for row in gpus()), 1, "rows at its address")
    return ", ".join(entry["api"] for entry in device["apis"])


@case()
def device_time_and_the_cost_of_a_launch():
    output, report = recorded([built(), "timed"], MEMPROF_TIMING=1)
    about(report["totals"]["accelerator_micros"], float(output), "device time", 0.1)
    added = float(recorded([built(), "many"])[0]) - float(run([built(), "many"]).stdout)
    return f"{1000 * added:.0f} ns are added to a launch"


@case("cuda", "hip", "level_zero", "opencl", "vulkan")
def a_known_workload(api):
    device, _ = gpu_of(api)
    trials = json.loads(run([MEMPROF, "devices", "--verify", "--json"]).stdout)["trials"]
    trials = [trial for trial in trials if trial["api"] == api]
    same({trial["result"] for trial in trials}, {"agrees"}, trials)
    return device["name"]


@case("opencl", "vulkan")
def the_scenarios(api):
    """The test programs must leak what they say that they leak."""
    _, index = gpu_of(api)
    for mode, status in ("clean", PASS), ("leak-buffer" if api == "opencl" else "leak-memory", FAIL):
        got, report = check([PROGRAMS / api, mode], "--leaks=all", "--require-gpu", env={"TEST_DEVICE": index})
        same(got, status, f"{report.get('findings')}, so the status of {mode}")


def outcome(function, variant):
    try:
        return "ok", (function(variant) if variant else function()) or ""
    except Missing as reason:
        return "skipped", reason
    except (Wrong, LookupError, ValueError) as fault:
        return "DIFFERS", repr(fault)


def main():
    print(run([MEMPROF, "devices"]).stdout)
    results = []
    for function, variant in CASES:
        result, detail = outcome(function, variant)
        results.append(result)
        print(
            f"{result:8} {function.__name__.replace('_', ' ')}{f' ({variant})' if variant else ''}: {detail}",
            flush=True,
        )
    print(f"{results.count('ok')} passed, {results.count('DIFFERS')} failed, {results.count('skipped')} skipped")
    return 1 if "DIFFERS" in results else 0 if "ok" in results else 3


if __name__ == "__main__":
    sys.exit(main())

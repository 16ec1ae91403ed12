"""The conda-forge environments that tests and benchmarks use. Each is installed when it is first needed."""

import fcntl
import os
import subprocess
from pathlib import Path

from harness import BUILD

FOLDER = Path(os.environ.get("INTEROP_ENVIRONMENTS", BUILD / "environments"))
PACKAGES = {
    "torch-old": ["python=3.10", "pytorch-cpu=2.3", "numpy<2", "greenlet"],
    "tensorflow": ["tensorflow=2.19.1=cpu_py311*", "go", "greenlet"],
    "python-3.12": ["python=3.12", "greenlet"],
    "torch-new": ["python=3.13", "pytorch-cpu=2.10", "numpy", "onnxruntime=1.24", "onnx", "memray", "greenlet"],
    "python-3.14": ["python=3.14=*_cp314", "greenlet"],
    "python-3.14t": ["python-freethreading=3.14"],
    "intel-opencl": ["intel-opencl-rt", "tbb-devel"],
    "lavapipe": ["mesa-lavapipe", "libvulkan-loader", "libvulkan-headers"],
    "cuda": "python=3.11 cuda-version=13.2 cuda-cudart-dev cuda-driver-dev cuda-nvtx-dev cuda-nvrtc cuda-core"
    " cuda-bindings numba-cuda cuda-nvvm-tools".split(),
    "sycl": ["dpcpp_linux-64=2025.3", "level-zero"],
    "geckodriver": ["geckodriver"],
    "ggml": ["llama.cpp=*=cpu*"],
}


def install(prefix, packages):
    mark = prefix / "installed"
    if not mark.exists() or mark.read_text() != " ".join(packages):
        subprocess.run(["rm", "-rf", prefix], check=True)
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages], check=True)
        mark.write_text(" ".join(packages))


def environment(name):
    """Tests that run side by side may need the same one."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    with open(FOLDER / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        install(FOLDER / name, PACKAGES[name])
    return FOLDER / name


def python_of(name):
    return environment(name) / "bin/python"

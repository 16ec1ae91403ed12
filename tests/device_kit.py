"""The programs and drivers in faults/device, built when they are first needed."""

import json
from pathlib import Path

from kit import Missing, compiled, profiled, run, same, scratch, view

HERE = Path(__file__).parent / "faults/device"
LIBRARY = ("-shared", "-fPIC")


def cl_work(*words):
    return [compiled(HERE / "cl_work.c", "-lOpenCL"), *words]


def vk_work(*words):
    return [compiled(HERE / "vk_work.c", "-lvulkan"), *words]


def vk_features(*words):
    return [compiled(HERE / "vk_features.c", "-lvulkan"), *words]


def cl_driver(*flags, name="libpaper.so"):
    return compiled(HERE / "cl_driver.c", *LIBRARY, "-Wl,-Bsymbolic", f"-Wl,-soname,{name}", *flags, name=name)


def cl_vendors(*drivers):
    """The environment in which a loader finds only these drivers."""
    folder = scratch()
    for number, driver in enumerate(drivers):
        (folder / f"{number}.icd").write_text(f"{driver}\n")
    return {"OCL_ICD_VENDORS": folder}


def cl_gpu():
    return cl_vendors(cl_driver())


def vk_gpu(*flags, name="libpaper_vulkan.so"):
    driver = compiled(HERE / "vk_driver.c", *LIBRARY, "-Wl,-Bsymbolic", *flags, name=name)
    manifest = scratch() / "driver.json"
    manifest.write_text(
        json.dumps({"file_format_version": "1.0.0", "ICD": {"library_path": str(driver), "api_version": "1.3.0"}})
    )
    return {"VK_ICD_FILENAMES": manifest}


def lavapipe():
    for manifest in Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"):
        return {"VK_ICD_FILENAMES": manifest}
    raise Missing("lavapipe is not installed")


def native(argv, env):
    """The output of a program that has to work without memprof."""
    done = run(argv, env)
    if done.returncode:
        raise Missing(f"without memprof it ends with {done.returncode}: {done.stderr[-200:]}")
    return done.stdout


def recorded(argv, env):
    done, profile = profiled(argv, env)
    same(done.returncode, 0, "status")
    return profile


def viewed(argv, env, *options):
    native(argv, env)
    return view(recorded(argv, env), *options)


def unchanged(argv, env):
    """The program prints and ends as it does without memprof; returns its profile's path."""
    want = native(argv, env)
    done, profile = profiled(argv, env)
    same((done.returncode, done.stdout), (0, want), "status and output")
    return profile


def accelerator_bytes(row):
    return row["accelerator_temp_bytes"] + row["accelerator_persistent_bytes"]


def accelerator_peak(report):
    return report["peak"]["accelerator_bytes"]


def waste_bytes(argv, env):
    totals = {}
    for row in viewed(argv, env, "--waste")["waste"]:
        totals[row["kind"]] = totals.get(row["kind"], 0) + row["bytes"]
    return totals

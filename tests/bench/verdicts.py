"""Whether a figure meets its target, misses it as docs/performance.md says that it does, or has regressed."""

import re

from harness import ROOT

# A figure that is known to miss may differ this much from run to run.
NOISE = 1.1
RECORDED = {
    name: float(figure)
    for name, figure in re.findall(r"^\| `([^`]+)` \| \*\*([\d.]+)", (ROOT / "docs/performance.md").read_text(), re.M)
}
misses, regressions = [], []


def report(name, value, target, unit="x", beside=""):
    verdict = "ok"
    if value > target:
        is_known = value <= NOISE * RECORDED.get(name, 0)
        verdict = "miss" if is_known else "WORSE"
        (misses if is_known else regressions).append(name)
    print(f"{name:48} {value:8.3f}{unit:4} target {target:g}{unit:4} {verdict:5} {beside}", flush=True)
    return value


def conclude():
    """The exit status."""
    print(f"\nMissed, as recorded: {', '.join(misses)}" if misses else "")
    print(
        f"Worse than the target and than any recorded figure: {', '.join(regressions)}"
        if regressions
        else "No regression."
    )
    return bool(regressions)

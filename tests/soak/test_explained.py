"""How much of real programs' RSS is unexplained. With -s it prints the table of docs/accounting.md."""

import pytest
from environments import python_of
from harness import MIB, PYTHON, SCRIPTS

ROWS = "class Rows { public static void main(String[] a) { var rows = new java.util.ArrayList<String>();"
ROWS += ' for (int i = 0; i < 3000000; i++) rows.add("row " + i); } }'
REDIS = "redis-server --port 0 --unixsocket socket --save '' --enable-debug-command yes & "
REDIS += "until redis-cli -s socket debug populate 1000000; do sleep 0.1; done; redis-cli -s socket shutdown; wait"
FFMPEG = "ffmpeg -f lavfi -i testsrc=s=1280x720:d=3 -c:v libx264 -preset fast -f null -".split()
PROGRAMS = {
    "Python": lambda: [PYTHON, "-c", "table = {i: [str(i) * 4, float(i)] for i in range(1_000_000)}"],
    "Node": lambda: [
        "node",
        "-e",
        "globalThis.rows = Array.from({length: 2e6}, (_, i) => ({id: i, name: 'row ' + i}))",
    ],
    "Java": lambda: ["java", "Rows.java"],
    "Redis": lambda: ["sh", "-c", REDIS],
    "ffmpeg": lambda: FFMPEG,
    "PyTorch": lambda: [python_of("torch-new"), SCRIPTS / "torch_train.py"],
}


@pytest.mark.parametrize(
    "name, allocator", [*((name, "libc.so.6") for name in PROGRAMS), ("ffmpeg", "libjemalloc.so.2"), ("Redis", "")]
)
def test_little_is_unexplained(here, name, allocator):
    """Debian's Redis links jemalloc, which glibc's malloc comes before only if it is preloaded."""
    (here.path / "Rows.java").write_text(ROWS)
    here.preloaded(*PROGRAMS[name](), behind=allocator)
    resident = here.view(".")["resident"]
    peak, end = (resident[when]["unexplained_bytes"] / resident[when]["rss_bytes"] for when in ("at_peak", "at_exit"))
    near = resident["at_peak"]["rss_bytes"] / resident["peak_bytes"]
    print(f"\n| {name} {allocator} | {resident['peak_bytes'] / MIB:.0f} MiB | {near:.0%} | {peak:.1%} | {end:.1%} |")
    assert peak < 0.10 and end < 0.05 and near > 0.85

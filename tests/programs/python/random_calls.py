"""Usage: random_calls.py SEED. Runs random code that allocates, and prints each block's size with its traceback.

Every piece of code is compiled, run and dropped, so that later pieces get the same addresses.
"""

import ctypes
import json
import random
import sys
import traceback

malloc = ctypes.CDLL(None).malloc
malloc.restype, malloc.argtypes = ctypes.c_void_p, [ctypes.c_size_t]
chance = random.Random(int(sys.argv[1]))
expected = {}

CALLS = [
    "{}()",
    "(\n\n{}\n\n)()",
    "sorted([0], key=lambda _: {}())",
    "list({}() for _ in [0])",
    "[{}() for _ in [0]]",
    "type('Made', (), {{'__init__': lambda self: {}() and None}})()",
]
NAMES = ["plain", "café", "名前", "𐐀"]


def allocate():
    size = 1_000_003 + len(expected)
    _, stack = malloc(size), traceback.extract_stack()
    expected[size] = [[frame.name, frame.filename, frame.lineno] for frame in reversed(stack)]


def random_source():
    source, callee = "", "allocate"
    for depth in range(chance.randint(1, 6)):
        name = f"{chance.choice(NAMES)}{depth}"
        padding = "    pass\n" * chance.randint(0, 3) + "\n" * chance.choice([0, 1, 2, 70, 300, 5000])
        source += f"def {name}():\n{padding}    {chance.choice(CALLS).format(callee)}\n"
        callee = name
    return f"{source}for _ in range({chance.choice([1, 1, 40])}): {callee}()\n"


for _ in range(40):
    scope = {"allocate": allocate}
    exec(compile(random_source(), f"/made/{chance.choice(NAMES)}.py", "exec"), scope)
    scope.clear()
print(json.dumps(expected))

"""Usage: wandering_calls.py SEED. Wanders up and down a deep stack, and prints each block's size with its traceback.

No code is freed meanwhile, and the frames are alike. So a stack often differs from the last only in an outer line.
"""

import ctypes
import json
import random
import sys

libc = ctypes.CDLL(None)
libc.malloc.restype, libc.malloc.argtypes, libc.free.argtypes = ctypes.c_void_p, [ctypes.c_size_t], [ctypes.c_void_p]
chance = random.Random(int(sys.argv[1]))
expected = {}


def allocate():
    size, frame, stack = 1_000_003 + len(expected), sys._getframe(), []
    _, line = libc.free(libc.malloc(size)), frame.f_lineno
    while frame:
        stack.append([frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno if stack else line])
        frame = frame.f_back
    expected[size] = stack


def resumed():
    while True:
        yield allocate()


def descend(turns):
    if not turns:
        chance.choice([allocate, generator.__next__])()
    elif turns[0] == 0:
        descend(turns[1:])
    elif turns[0] == 1:
        descend(turns[1:])
    else:
        sorted([turns[1:]], key=descend)


generator, turns = resumed(), [0] * 20
for _ in range(300):
    turns[chance.randrange(len(turns))] = chance.choice([0, 0, 1, 1, 2])
    descend(turns[: chance.choice([20, 20, 20, 19, 12, 3])])

# A long table of lines. The second round reaches lines that lie before the first round's last.
LINES = ["    if first: allocate()\n", "    if not first: allocate()\n", "    _ = [1, 2, len]\n" * 3, "\n" * 40]
exec(compile("for first in True, False:\n" + "".join(chance.choices(LINES, k=200)), "/made/long.py", "exec"))
print(json.dumps(expected))

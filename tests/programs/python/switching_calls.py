"""Usage: switching_calls.py SEED. Switches among greenlets, and prints each block's size with its traceback.

Greenlets take turns on one machine stack. Some are born, and some switch, in the middle of an import.
"""

import builtins
import importlib.machinery
import random
import sys
import types
from pathlib import Path

import greenlet
from traced import allocate, print_stacks

chance = random.Random(int(sys.argv[1]))
waiting = []


def switch():
    if chance.random() < 0.3 and len(waiting) < 8:
        waiting.append(greenlet.greenlet(work, main))
    other = chance.choice([main, *waiting])
    if not other.dead:
        other.switch()


def work(depth=0):
    for _ in range(chance.randrange(1, 4)):
        allocate()
        switch()
        if depth < 3:
            chance.choice([lambda: work(depth + 1), lambda: sorted([depth + 1], key=work), lambda: load(depth + 1)])()


def load(depth):
    module = types.ModuleType("loaded")
    module.depth = depth
    loader.exec_module(module)


Path("loaded.py").write_text("allocate()\nswitch()\nallocate()\nwork(depth)\n")
loader = importlib.machinery.SourceFileLoader("loaded", "loaded.py")
main = greenlet.getcurrent()
vars(builtins).update(allocate=allocate, switch=switch, work=work)
for _ in range(12):
    load(0)
    waiting[:] = [other for other in waiting if not other.dead]
print_stacks()

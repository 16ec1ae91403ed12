"""Allocates wherever an interpreter's frames are hardest to read, and ends while threads still do."""

import asyncio
import ctypes
import os
import sys
import threading

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.malloc.argtypes = libc.free.argtypes = [ctypes.c_void_p]


def churn(size=5000):
    libc.free(libc.malloc(size))


def for_ever():
    while True:
        churn()


class Late:
    def __del__(self, churn=churn):
        churn()


def descend(depth):
    return descend(depth - 1) if depth else churn(7_000_001)


async def wait():
    await asyncio.sleep(0)
    churn(7_000_002)


def trace(frame, event, argument):
    churn()
    return trace


def in_child():
    churn(7_000_003)
    os._exit(0)


sys.setrecursionlimit(5000)
descend(3000)
sys.settrace(trace)
asyncio.run(wait())
sys.settrace(None)
os.waitpid(os.fork() or in_child(), 0)
for _ in range(3):
    threading.Thread(target=for_ever, daemon=True).start()
late = Late()
print("done")
sys.exit(7)

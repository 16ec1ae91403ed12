"""Blocks that each have a size of their own, and the stacks that Python itself gives for them."""

import ctypes
import json
import sys

FIRST_SIZE = 1_000_003

libc = ctypes.CDLL(None)
libc.malloc.restype, libc.malloc.argtypes, libc.free.argtypes = ctypes.c_void_p, [ctypes.c_size_t], [ctypes.c_void_p]
stacks, count = [None] * 5000, 0


def allocate():
    """It takes nothing else from malloc, unless Python's own allocator is off."""
    global count
    frame, stack = sys._getframe(), ()
    _, line = libc.free(libc.malloc(FIRST_SIZE + count)), frame.f_lineno
    while frame:
        stack = stack, (frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno if stack else line)
        frame = frame.f_back
    stacks[count] = stack
    count += 1


def flat(stack):
    return [*flat(stack[0]), stack[1]] if stack else []


def print_stacks():
    """In pieces, so that no other block is as large."""
    json.dump({FIRST_SIZE + index: flat(stack) for index, stack in enumerate(stacks[:count])}, sys.stdout)

"""A small service with the troubles of docs/recipes.md. Usage: shop.py hoard | shop.py serve REQUESTS [PAGE_KIB]"""

import os
import signal
import sys
import time

history: list[bytes] = []


def load_image() -> bytes:
    return os.urandom(4 << 20)


def hoard() -> None:
    images = [load_image() for _ in range(64)]
    print(len(images), "images", flush=True)
    os.kill(os.getpid(), signal.SIGKILL)  # as the kernel does when memory runs out


def render(kib: int) -> bytes:
    return bytes(kib << 10)


def serve(requests: int, kib: int = 256) -> None:
    for _ in range(requests):
        history.append(render(kib))
        time.sleep(0.01)


if __name__ == "__main__":
    if sys.argv[1] == "hoard":
        hoard()
    else:
        serve(*map(int, sys.argv[2:]))

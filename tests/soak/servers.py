"""What the real programs need around them."""

import contextlib
import os
import re
import subprocess
import time

from harness import ENVIRONMENT


def mpv(*words):
    """It takes a software device only by name."""
    summary = subprocess.run(["vulkaninfo", "--summary"], env=ENVIRONMENT, capture_output=True, text=True).stdout
    device = re.search(r"deviceName += (.*)", summary)[1]
    options = "--no-config --quiet --ao=null --vo=gpu-next --gpu-api=vulkan --gpu-sw=yes".split()
    return ["mpv", *options, f"--vulkan-device={device}", *words]


@contextlib.contextmanager
def xvfb():
    """Gives the name of a new display."""
    reading, writing = os.pipe()
    words = ["Xvfb", "-displayfd", str(writing), "-nolisten", "tcp"]
    with subprocess.Popen(words, pass_fds=[writing], stderr=subprocess.DEVNULL) as server, open(reading) as answer:
        os.close(writing)
        try:
            yield f":{answer.readline().strip()}"
        finally:
            server.terminate()


@contextlib.contextmanager
def redis(here, **variables):
    """Gives the socket of a new server, which must end well."""
    socket = here.path / "redis.sock"
    server = here.start("redis-server", "--port", 0, "--unixsocket", socket, "--save", "", **variables)
    try:
        while not socket.exists():
            assert server.poll() is None
            time.sleep(0.01)
        yield socket
    finally:
        server.terminate()
        server.communicate()
    assert server.returncode == 0

"""Scopes and steps from Python. Run: memprof run -- python3 pyopencl_steps.py"""

import memprof
import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

STEPS = 10


@memprof.op("forward")
def forward(weights: cl_array.Array) -> float:
    return float((weights * weights).get()[0])


def main() -> None:
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    with memprof.op("load"):
        weights = cl_array.to_device(queue, np.ones(1 << 18, np.float32))
    for _ in range(STEPS):
        forward(weights)
        memprof.step()
    print(memprof.device_used(), memprof.live("accelerator"))


if __name__ == "__main__":
    main()

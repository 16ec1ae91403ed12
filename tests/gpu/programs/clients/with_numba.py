"""4,000 bytes, and three launches."""

import numpy
from numba import cuda


@cuda.jit
def inc(values):
    values[cuda.threadIdx.x] += 1


on_device = cuda.to_device(numpy.zeros(1000, numpy.float32))
for _ in range(3):
    inc[1, 32](on_device)
on_device.copy_to_host()

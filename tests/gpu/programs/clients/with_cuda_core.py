"""1 MiB, and three launches that are given it."""

from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch

device = Device()
device.set_current()
stream = device.create_stream()
source = 'extern "C" __global__ void inc(float *values) { values[threadIdx.x]++; }'
kernel = Program(source, "c++", ProgramOptions(arch="compute_80")).compile("ptx").get_kernel("inc")
block = device.allocate(1 << 20, stream)
for _ in range(3):
    launch(stream, LaunchConfig(grid=1, block=32), kernel, block)
stream.sync()
block.close()
stream.close()

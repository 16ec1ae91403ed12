"""train.py plain|graph|profiled: trains on the GPU, and prints PyTorch's own figures."""

import contextlib
import json
import os
import sys

import torch

model = torch.nn.Sequential(torch.nn.Conv2d(3, 16, 3), torch.nn.Flatten(), torch.nn.Linear(16 * 30 * 30, 10)).cuda()
optimizer = torch.optim.SGD(model.parameters(), 0.01)
batch = torch.randn(64, 3, 32, 32, device="cuda")
profiler = torch.profiler.profile() if sys.argv[1] == "profiled" else None

with profiler or contextlib.nullcontext():
    for _ in range(5):
        optimizer.zero_grad()
        model(batch).sum().backward()
        optimizer.step()
if sys.argv[1] == "graph":
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad(), torch.cuda.graph(graph):
        output = model(batch)
    graph.replay()
torch.cuda.synchronize()

kernels = sum(event.device_type == torch.autograd.DeviceType.CUDA for event in profiler.events()) if profiler else 0
figures = {"reserved": torch.cuda.memory_reserved(), "allocated": torch.cuda.memory_allocated(), "kernels": kernels}
print(json.dumps(figures), flush=True)
# With no teardown, what is live in the profile is what was just printed.
os._exit(0)

"""Twenty steps of training a small PyTorch model on the CPU. `--leak` keeps one tensor from each step.

Tensor bytes in one step (float32, a batch of 32), and so 20 times as many in the run:

    module path    op                output (outlives the op)           scratch (freed inside it)
    features.0     aten::conv2d      32*16*64*64*4  = 8,388,608         depends on the CPU's kernels
    features.1     aten::relu        32*16*64*64*4  = 8,388,608         0
    features.2     aten::avg_pool2d  32*16*8*8*4    =   131,072         0
    head           aten::linear      32*4096*4      =   524,288         0
    (none)         aten::logsumexp   32*4           =       128         32*4096*4 = 524,288, and a few hundred
    (none)         aten::softmax     32*4096*4      =   524,288         0

AddmmBackward0 makes the gradients of head's weight and input: (4096*1024 + 32*1024)*4 = 16,908,288 a step.
Besides tensors, the first call of an op may leave caches: about 9 MB of MKL's under head, and 1 MB under features.0.
Optimizer.step#SGD.step makes the persistent momentum once: (16*3*3*3 + 16 + 4096*1024 + 4096)*4 = 16,795,392.
There are 20 steps. With `--leak`, the line labelled `kept` grows by 524,288 B a step; without it nothing grows.
`--oracle` prints torch.profiler's net bytes for each outermost op and backward node, which is output plus persistent.
"""

import contextlib
import sys

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), nn.ReLU(), nn.AvgPool2d(8))
        self.head = nn.Linear(1024, 4096)

    def forward(self, images):
        return self.head(self.features(images).flatten(1))


def train():
    net, images, history = Net(), torch.rand(32, 3, 64, 64), []
    optimizer = torch.optim.SGD(net.parameters(), lr=0.01, momentum=0.9)
    for _ in range(20):
        optimizer.zero_grad()
        scores = net(images)
        torch.logsumexp(scores, 1).mean().backward()
        optimizer.step()
        chances = torch.softmax(scores.detach(), 1)  # kept
        history.append(chances if "--leak" in sys.argv else chances.max().item())


oracle = "--oracle" in sys.argv
with torch.profiler.profile(profile_memory=True) if oracle else contextlib.nullcontext() as profile:
    train()
if oracle:
    totals, outer_end = {}, 0
    # Not by cpu_parent: PyTorch 2.3 rounds to microseconds, and a child that then ends after its parent has none.
    for event in sorted(profile.events(), key=lambda event: (event.time_range.start, -event.time_range.end)):
        if "evaluate_function" not in event.name and event.time_range.start >= outer_end:
            outer_end = event.time_range.end
            totals[event.name] = totals.get(event.name, 0) + event.cpu_memory_usage
    for name, size in sorted(totals.items(), key=lambda row: -row[1]):
        if size > 0:
            print(f"{size:>12,} {name}")

"""Usage: torch_hazards.py CASE. Each case prints what must not change under memprof. A tensor is 1 MiB."""

import sys

import torch
from torch import nn

torch.manual_seed(0)
torch.set_num_threads(2)
batch = torch.rand(512, 512)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(512, 512), nn.Tanh()])

    def forward(self, values):
        for layer in self.layers:
            values = layer(values)
        return values


def inference():
    model = Block()
    with torch.no_grad():
        for _ in range(5):
            result = model(batch)
    print(result.shape)


def exceptions():
    model = Block()
    for _ in range(3):
        try:
            with torch.profiler.record_function("wrong"):
                model(batch[:, :7])
        except RuntimeError as error:
            print(error)
    with torch.profiler.record_function("right"):
        torch.sigmoid(batch)


def compiled():
    model = torch.compile(Block(), fullgraph=True, backend="aot_eager")
    print([round(model(batch).sum().item()) for _ in range(3)])


def profiled():
    with torch.profiler.profile(profile_memory=True) as profile:
        Block()(batch)
    print(sorted((event.key, event.count, event.cpu_memory_usage) for event in profile.key_averages()))


def workers():
    for _ in range(4):
        print(torch.topk(batch.view(2, -1), 1).indices)


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return torch.cos(batch)[0, index].item()


def loader():
    print([row.shape for row in torch.utils.data.DataLoader(Samples(), batch_size=3, num_workers=2)])


class Hoard(torch.utils.data.Dataset):
    kept = []

    def __len__(self):
        return 8 * 100

    def __getitem__(self, _):
        self.kept.append(torch.rand(65536))  # hoarded
        return self.kept[-1] if "--leak" in sys.argv else self.kept.pop()


def loading():
    layer = torch.nn.Linear(65536, 4)
    for batch in torch.utils.data.DataLoader(Hoard(), batch_size=8, num_workers=2):
        layer(batch)


def evaluating():
    layers, total = torch.nn.Sequential(torch.nn.Linear(64, 1024), torch.nn.Tanh(), torch.nn.Linear(1024, 1)), 0
    optimizer = torch.optim.SGD(layers.parameters(), lr=0.01)
    for _ in range(20):
        layers(torch.ones(4, 64)).sum().backward()
        optimizer.step()
    with torch.set_grad_enabled("--leak" in sys.argv):
        for _ in range(100):
            total = total + layers(torch.ones(64, 64)).sum()  # evaluated


def summing():
    layers, total = torch.nn.Sequential(*(torch.nn.Linear(4, 4) for _ in range(8))), 0
    for _ in range(60):
        loss = layers(torch.ones(4, 4)).sum()
        loss.backward()
        total += loss  # summed


globals()[sys.argv[1]]()

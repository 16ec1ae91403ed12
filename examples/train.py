"""A few steps of training, with nothing of memprof's in it."""

import torch
from torch import nn

model = nn.Sequential(nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Flatten(), nn.Linear(32 * 62 * 62, 100))
optimizer = torch.optim.Adam(model.parameters())
for _ in range(5):
    model(torch.rand(64, 3, 64, 64)).sum().backward()
    optimizer.step()
    optimizer.zero_grad()

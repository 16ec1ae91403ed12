"""Usage: models.py transformer|keras [WIDTH...]. Trains for 14 steps, and prints the bytes of the weights."""

import sys


def transformer():
    import torch
    from torch import nn

    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True), 3)
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(14):
        optimizer.zero_grad()
        model(torch.ones(8, 128, 256)).sum().backward()
        optimizer.step()
    print(4 * sum(weights.numel() for weights in model.parameters()))


def keras():
    import keras
    import numpy

    more = [keras.layers.Dense(int(width), activation="relu") for width in sys.argv[2:]]
    layers = [keras.layers.Dense(2048, activation="relu", name="wide"), *more, keras.layers.Dense(10)]
    model = keras.Sequential([keras.Input((1024,)), *layers])
    model.compile("adam", "mse")
    model.fit(numpy.ones((14 * 64, 1024), "float32"), numpy.zeros((14 * 64, 10)), batch_size=64, verbose=0)
    print(4 * model.count_params())


globals()[sys.argv[1]]()

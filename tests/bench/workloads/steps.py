"""Usage: steps.py FOLDER torch|tensorflow [profiled].

For each line of input, prints the seconds that a script's 20 steps take.

The script runs once first, so that imports and tracing are no part of it.
"""

import contextlib
import runpy
import sys
import time


def torch_steps(folder):
    script = runpy.run_path(f"{folder}/torch_train.py")
    torch, train = script["torch"], script["train"]

    def steps():
        with torch.profiler.profile(profile_memory=True) if "profiled" in sys.argv else contextlib.nullcontext():
            train()

    return steps


def tensorflow_steps(folder):
    script = runpy.run_path(f"{folder}/tf_train.py")
    tf = script["tf"]
    step, arguments = tf.function(script["step"]), [tf.ones((256, 128)), *script["weights"]()]
    step(*arguments)
    return lambda: [step(*arguments)[1].numpy() for _ in range(20)]


def seconds(steps):
    began = time.perf_counter()
    steps()
    return time.perf_counter() - began


twenty = globals()[f"{sys.argv[2]}_steps"](sys.argv[1])
for _ in sys.stdin:
    print(seconds(twenty), flush=True)

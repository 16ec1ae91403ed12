"""Usage: steps.py FOLDER torch|tensorflow [profiled].

Prints a line once its imports and tracing are done. Then, for each line of input, prints the seconds that a script's 20
steps take.
"""

import contextlib
import runpy
import sys
import time
from pathlib import Path


def torch_steps(folder):
    import torch._dynamo  # or the first optimizer would

    path, script = Path(folder, "torch_train.py"), {}
    definitions, _ = path.read_text().split("\noracle = ")
    exec(compile(definitions, path, "exec"), script)

    def steps():
        with torch.profiler.profile(profile_memory=True) if "profiled" in sys.argv else contextlib.nullcontext():
            script["train"]()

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
print("ready", flush=True)
for _ in sys.stdin:
    print(seconds(twenty), flush=True)

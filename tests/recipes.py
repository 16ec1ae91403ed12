"""Follows the recipes of docs/recipes.md: each command ends as the page says, and prints the page's lines."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time

from harness import BUILD, ROOT

SECTIONS = re.findall(r"^## ([^\n]+)\n.*?```console\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.M | re.S)
RECIPES = dict(SECTIONS)
NEEDS_PYTORCH = "A PyTorch step is too large"
FIGURE = r"(?<![\w:.])[+≤-]?\d[\d,.]*(?: (?:[KMG]i)?B| [mµ]?s\b)?|(?<= )-(?= )"


def words_of(text):
    """Figures differ from run to run, and lines break anywhere."""
    return " ".join(re.sub(FIGURE, "#", text + " ").split())


def start_server(here, command, path, stack):
    server = subprocess.Popen(command, shell=True, start_new_session=True, **here.options({"PATH": path}))
    stack.callback(server.wait)
    stack.callback(os.killpg, server.pid, signal.SIGKILL)
    profile = re.search(r"-o (\S+)", command)[1]
    while "render" not in here.tool("view", profile, status=None).stdout:
        assert server.poll() is None
        time.sleep(0.1)


def follow(here, title, python_folder="/usr/bin"):
    shutil.copytree(ROOT / "examples", here.path, dirs_exist_ok=True)
    path = f"{BUILD}:{python_folder}:{os.environ['PATH']}"
    with contextlib.ExitStack() as stack:
        for entry in re.split(r"^\$ ", RECIPES[title], flags=re.M)[1:]:
            command, *lines = entry.splitlines()
            if command.endswith("&"):
                start_server(here, command[:-1], path, stack)
                continue
            status = re.search(r"# exits with (\d+)", command)
            done = here.native("/bin/sh", "-c", command, status=int(status[1]) if status else 0, PATH=path)
            printed = words_of(done.stdout + done.stderr)
            for part in (part for line in lines for part in line.split("…")):
                assert words_of(part) in printed, f"{command}\n{done.stdout}{done.stderr}"

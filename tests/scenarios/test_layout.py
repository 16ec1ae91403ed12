"""The shape of the tree: the order of its layers, and that an API is one folder and one line."""

import json
import os
import shutil

import pytest
from harness import MIB, ROOT, Folder, columns, functions, op

SOUND = {
    "shim/base/low.h": "int low(void);",
    "shim/base/low.c": '#include "base/low.h"\nint low(void) { return 1; }',
    "shim/heap/mid.h": "int mid(void);",
    "shim/heap/mid.c": '#include "base/low.h"\nint mid(void) { return low(); }',
    "shim/apis/one/one.c": '#include "heap/mid.h"\nint one(void) { return mid(); }',
    "shim/apis/two/two.c": '#include "heap/mid.h"\nint two(void) { return mid(); }',
    "tools/model/wire.h": "#include <protobuf-c/protobuf-c.h>",
    "tools/model/read.c": '#include "base/low.h"\n#include "model/wire.h"\nint read_it(void) { return low(); }',
}
FAULTS = {
    "an include upwards": ({"shim/base/up.c": '#include "heap/mid.h"'}, "base/up.c includes shim/heap/mid.h"),
    "a call upwards": ({"shim/base/up.c": "int mid(void); int up(void) { return mid(); }"}, "up.c calls shim/heap"),
    "one API in another": ({"shim/apis/one/x.c": "int two(void); int x(void) { return two(); }"}, "x.c calls"),
    "the shim in the tools": ({"tools/cmd/x.c": '#include "heap/mid.h"'}, "tools/cmd/x.c includes shim/heap/mid.h"),
    "an unknown layer": ({"shim/core/x.c": '#include "base/low.h"'}, "shim/core/x.c includes"),
    "a circle in a folder": (
        {
            "shim/heap/a.c": "int b(void); int a(void) { return b(); }",
            "shim/heap/b.c": "int a(void); int b(void) { return a(); }",
        },
        "a circle",
    ),
    "a hidden path": ({"shim/heap/x.c": '#include "../base/low.h"'}, "from the top"),
    "OpenCL outside its folder": ({"shim/heap/x.h": "#include <CL/cl.h>"}, "only for shim/apis/opencl/"),
    "protobuf outside the model": ({"tools/render/x.c": '#include "model/wire.h"'}, "sees protobuf"),
}


def check_layers(here, files, status):
    for name, text in files.items():
        (here.path / name).parent.mkdir(parents=True, exist_ok=True)
        (here.path / name).write_text(text + "\n")
    for name in (name for name in files if name.endswith(".c")):
        target = here.path / "build" / f"{name.split('/')[0]}.o" / f"{name}.o"
        target.parent.mkdir(parents=True, exist_ok=True)
        here.native("cc", "-Ishim", "-Itools", "-c", name, "-o", target)
    return here.native(ROOT / "scripts/check-layers", ".", "build", status=status).stderr


def test_the_layer_check_passes_a_sound_tree(here):
    assert check_layers(here, SOUND, 0) == ""


@pytest.mark.parametrize("fault", FAULTS)
def test_the_layer_check_names_each_kind_of_fault(here, fault):
    files, complaint = FAULTS[fault]
    (line,) = check_layers(here, SOUND | files, 1).splitlines()
    assert complaint in line


def test_a_new_api_is_one_folder_and_one_line(tmp_path):
    """The figures are those in the header of tests/toy/program.c."""
    toy, source, here = ROOT / "tests/toy", tmp_path / "source", Folder(tmp_path)
    for folder in ("mk", "proto", "scripts", "shim", "tools"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("Makefile", "VERSION"):
        shutil.copy(ROOT / file, source)

    shutil.copytree(toy / "apis/toy", source / "shim/apis/toy")
    with (source / "shim/apis/list.def").open("a") as listing:
        listing.write("API(toy)\n")

    here.native("make", "-C", source, f"-j{os.cpu_count()}", "LTO=", "CFLAGS=-O0 -DMEMPROF_DEBUG", timeout=600)
    here.native("cc", f"-I{toy}", "-shared", "-fPIC", toy / "driver.c", "-o", "libtoy.so")
    build_program = ["cc", f"-I{toy}", "-g", "-D_GNU_SOURCE", toy / "program.c", "-L.", "-Wl,--as-needed", "-ltoy"]
    here.native(*build_program, "-o", "linked")
    here.native(*build_program, "-DUSE_DLOPEN", "-o", "opened")

    def memprof(*words, status=0):
        done = here.native(source / "build/memprof", words[0], "--json", *words[1:], LD_LIBRARY_PATH=".", status=status)
        return json.loads(done.stdout)

    for program in ("./linked", "./opened"):
        (leak,) = memprof("check", "--require-gpu", "--leaks", "all", "--", program, status=23)["findings"]
        assert (leak["api"], leak["bytes"], functions(leak)[0]) == ("toy", 3000, "lose_buffer")
        assert "1 Toy memory object" in leak["message"]
        view = memprof("view")
        assert (sum(columns(op(view, "scale"))[2:]), op(view, "scale")["calls"]) == (MIB, 5)
        assert (view["verdict"]["kind"], view["peak"]["accelerator_bytes"]) == ("gpu", MIB + 3000)
        assert view["driver"]["peak_bytes"] >= MIB > view["peak"]["host_bytes"]
    (row,) = [device for device in memprof("devices")["devices"] if device["name"] == "Toy GPU"]
    assert row["apis"] == [{"api": "toy", "index": 0}]
    assert "Level Zero or Toy" in memprof("check", "--require-gpu", "--", "true", status=23)["findings"][0]["message"]

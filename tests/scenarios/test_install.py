"""The installed tree, the examples and the Python package, outside the checkout."""

import shutil

import pytest
from harness import BUILD, ENVIRONMENT, MIB, PYTHON, ROOT, SHIM, Folder, op, total


def make(folder, *words):
    folder.native("make", "-s", "-C", ROOT, f"BUILD={BUILD.relative_to(ROOT)}", *words)


@pytest.fixture
def installed(here):
    """A tree that was installed in one place and moved to another."""
    make(here, "install", f"DESTDIR={here.path}/staged", "PREFIX=/opt/memprof")
    return (here.path / "staged/opt/memprof").rename(here.path / "moved")


def assert_main_job(here, prefix):
    for program, peak in (("vulkan", "5.00 MiB"), ("opencl", "2.25 MiB")):
        here.native(program, "clean", LD_PRELOAD="libmemprof.so", LD_LIBRARY_PATH=prefix / "lib", TMPDIR="/nonexistent")
        assert f"accelerator {peak}" in here.native(prefix / "bin/memprof-view", "run_meta.pb").stdout


def test_a_moved_tree_serves_the_examples_and_uninstalls(here, installed):
    assert_main_job(here, installed)
    examples = shutil.copytree(installed / "share/doc/memprof/examples", here.path / "examples")
    here.native("cmake", "-S", examples / "ctest", "-B", "cmake", f"-DCMAKE_PREFIX_PATH={installed}")
    here.native("cmake", "--build", "cmake")
    assert "0 tests failed out of 3" in here.native("ctest", "--test-dir", "cmake").stdout

    paths = {"PATH": f"{installed}/bin:{ENVIRONMENT['PATH']}", "PKG_CONFIG_PATH": installed / "lib/pkgconfig"}
    here.native("make", "-C", examples / "makefile", "check", **paths)
    assert (
        "Error 23"
        in here.native("make", "-C", examples / "makefile", "check", "ARGUMENTS=leak", status=2, **paths).stderr
    )

    complete = (
        f"source {installed}/share/bash-completion/completions/memprof; COMP_WORDS=(memprof check --gr); COMP_CWORD=2"
    )
    assert here.native("bash", "-c", f"{complete}; _memprof; echo $COMPREPLY", **paths).stdout == "--growth\n"
    assert ".B \\-\\-growth\n" in (installed / "share/man/man1/memprof-check.1").read_text()

    make(here, "uninstall", f"DESTDIR={here.path}", "PREFIX=/moved")
    assert [path for path in installed.rglob("*") if not path.is_dir()] == []


def test_the_debian_package(here):
    make(here, "deb")
    here.native("dpkg-deb", "--extract", max(BUILD.glob("memprof_*.deb")), "unpacked")
    assert_main_job(here, here.path / "unpacked/usr")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("python"))
    source = shutil.copytree(ROOT / "python", folder.path / "source")
    folder.native(PYTHON, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", "site", source)
    return folder.path / "site"


def test_the_python_example(here, package):
    example = [PYTHON, ROOT / "examples/pyopencl_steps.py"]
    assert here.native(*example, PYTHONPATH=package).stdout == "Device(use='unknown', name='') None\n"
    assert f"bytes={MIB}, objects=1" in here.preloaded(*example, PYTHONPATH=package).stdout
    view = here.view()
    assert (op(view, "forward")["calls"], op(view, "forward")["accelerator_temp_bytes"]) == (10, 10 * MIB)
    assert (view["steps"]["count"], total(view["ops"], "accelerator_persistent_bytes", path="load")) == (10, MIB)


def test_the_pytest_marker(here, package):
    (here.path / "test_it.py").write_text(
        "import pyopencl as cl, pytest\n"
        "context, kept = cl.Context(cl.get_platforms()[0].get_devices()), []\n"
        "@pytest.mark.no_device_leaks\n"
        "@pytest.mark.parametrize('keep', [0, 1])\n"
        "def test_it(keep):\n"
        "    kept.extend([cl.Buffer(context, 0, 4321)][:keep])\n"
    )
    tests = [PYTHON, "-m", "pytest", "-p", "no:cacheprovider"]
    watched = here.native(*tests, PYTHONPATH=package, LD_PRELOAD=SHIM, status=1).stdout
    assert "1 failed, 1 passed" in watched and "left 4,321 bytes" in watched
    assert "could not check" in here.native(*tests, PYTHONPATH=package).stdout

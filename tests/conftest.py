import importlib
import sys

import pytest
from harness import EMULATOR, ROOT, Folder

pytest.register_assert_rewrite("python_cases")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_builds") and not EMULATOR:
        metafunc.parametrize("here", ["release", "debug"], indirect=True)


@pytest.fixture
def here(tmp_path, request):
    return Folder(tmp_path, debug=getattr(request, "param", "") == "debug")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(k, [])) for k in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else ""))


@pytest.fixture(scope="session")
def schema(tmp_path_factory):
    """Google's protobuf reader for our schema, which is independent of ours."""
    out = tmp_path_factory.mktemp("schema")
    Folder(ROOT / "proto").native("protoc", f"--python_out={out}", "profile.proto", "run_metadata.proto")
    sys.path.append(str(out))
    return importlib.import_module("run_metadata_pb2")

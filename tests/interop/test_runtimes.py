"""ONNX Runtime and ggml, as far as they show anything."""

from environments import environment, python_of
from harness import SCRIPTS, labelled_line, op, parts
from pytest import approx

INFER = SCRIPTS / "ort_infer.py"
GGML_PROGRAM = """
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml.h>
int main(void)
{
    ggml_backend_load_all_from_path(BACKENDS);
    ggml_backend_t backend = ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, 0);
    struct ggml_context *weights = ggml_init((struct ggml_init_params){1 << 20, 0, true});
    struct ggml_context *nodes = ggml_init((struct ggml_init_params){1 << 20, 0, true});
    struct ggml_tensor *matrix = ggml_set_name(ggml_new_tensor_2d(weights, GGML_TYPE_F32, 256, 512), "matrix");
    struct ggml_tensor *input = ggml_set_name(ggml_new_tensor_2d(weights, GGML_TYPE_F32, 256, 8), "input");
    ggml_backend_buffer_clear(ggml_backend_alloc_ctx_tensors(weights, backend), 0);
    struct ggml_cgraph *graph = ggml_new_graph(nodes);
    ggml_build_forward_expand(graph, ggml_set_name(ggml_mul_mat(nodes, matrix, input), "product"));
    ggml_backend_sched_t scheduler = ggml_backend_sched_new(&backend, 0, 1, 64, false, false);
    for (int step = 0; step < 3; step++)
        ggml_backend_sched_graph_compute(scheduler, graph);
}
"""


def test_onnx_runtime(here):
    assert here.check("--", python_of("torch-new"), INFER, "--no-arena")["verdict"] == "pass"
    view = here.view("--by", "line")
    assert sum(parts(op(view, f"{INFER}:{labelled_line(INFER, 'run')}"))) == approx(104_857_600, rel=0.002)
    assert sum(parts(op(here.view("--by", "type"), "MatMul"))) == approx(104_857_600, rel=0.002)
    assert view["steps"]["count"] == 20 and any("does not show its nodes" in note for note in view["notes"])


def test_ggml(here):
    prefix = environment("ggml")
    (here.path / "app.c").write_text(GGML_PROGRAM)
    flags = [f"-I{prefix}/include", f'-DBACKENDS="{prefix}/bin"', f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    here.native("gcc", "app.c", "-o", "app", *flags, "-lggml", "-lggml-base", "-Wl,--allow-shlib-undefined")
    view = here.profile("./app")
    sizes = {piece["name"]: piece["bytes"] for piece in view["pieces"]}
    assert sizes == {"matrix": 256 * 512 * 4, "input": 256 * 8 * 4, "product": 512 * 8 * 4}
    assert view["steps"]["count"] == 3 and any("no lifetimes" in note for note in view["notes"])


def test_a_lookup_waits_for_no_thread_that_lists_the_libraries(here):
    """That thread holds the linker's list, and wants the GIL, as threadpoolctl does."""
    source = f"""
import ctypes, threading, time
ggml, inside = ctypes.CDLL("{environment("ggml")}/lib/libggml-base.so"), threading.Event()
visit = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: inside.set() or time.sleep(0.2) or 1)
threading.Thread(target=ctypes.CDLL(None).dl_iterate_phdr, args=(visit, None)).start()
inside.wait()
print(bool(ggml.ggml_nbytes))
"""
    assert here.preloaded(python_of("torch-new"), "-c", source, timeout=30).stdout == "True\n"

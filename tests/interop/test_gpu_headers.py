"""Our own declarations of CUDA, HIP and Level Zero, against the vendors' headers."""

import re
from pathlib import Path

import pytest
from environments import environment
from harness import ROOT
from kit import run, scratch

# Two functions are called alike if each pair of parameters has one size, and is a struct in both or in neither.
PREAMBLE = """
#include <cstddef>
#include <type_traits>
typedef unsigned long gpu_handle, gpu_address;
#define UNPACK(...) __VA_ARGS__
template <class... A, class... B, class R> constexpr bool alike(int (*)(A...), R (*)(B...)) {
    if constexpr (sizeof...(A) != sizeof...(B)) return sizeof...(A) == 1 && sizeof...(B) == 0;
    else return ((sizeof(A) == sizeof(B) && std::is_class_v<A> == std::is_class_v<B>) && ...);
}
#define ALIKE(parameters, theirs) static_assert(alike((int (*) parameters)0, (theirs)0), #theirs);
"""

# Ours, then theirs: a constant, a struct whose size is the same, or a field.
CUDA = """
CUDA_LOOKUP_PER_THREAD CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, CUDA_KNOWN_VERSION CUDA_VERSION,
CUDA_ATTRIBUTE_INTEGRATED CU_DEVICE_ATTRIBUTE_INTEGRATED,
CUDA_ARRAY_IS_LAYERED (CUDA_ARRAY3D_LAYERED|CUDA_ARRAY3D_CUBEMAP),
CUDA_ARRAY_IS_MAPPED_LATER (CUDA_ARRAY3D_SPARSE|CUDA_ARRAY3D_DEFERRED_MAPPING),
CUDA_INVALID_VALUE CUDA_ERROR_INVALID_VALUE, CUDA_OUT_OF_MEMORY CUDA_ERROR_OUT_OF_MEMORY,
CUDA_NO_DRIVER CUDA_ERROR_STUB_LIBRARY, CUDA_IN_HOST CU_MEMORYTYPE_HOST, CUDA_IN_ARRAY CU_MEMORYTYPE_ARRAY,
CUDA_IN_UNIFIED CU_MEMORYTYPE_UNIFIED, CUDA_ON_DEVICE CU_MEM_LOCATION_TYPE_DEVICE,
CUDA_ON_OWN_NUMA_NODE CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT, CUDA_MANAGED_TYPE CU_MEM_ALLOCATION_TYPE_MANAGED,
CUDA_ARRAY_OPERAND CU_MEMCPY_OPERAND_TYPE_ARRAY, CUDA_COPY_NODE CU_GRAPH_NODE_TYPE_MEMCPY,
CUDA_FILL_NODE CU_GRAPH_NODE_TYPE_MEMSET, CUDA_GRAPH_NODE CU_GRAPH_NODE_TYPE_GRAPH,
CUDA_ALLOCATION_NODE CU_GRAPH_NODE_TYPE_MEM_ALLOC, CUDA_FREE_NODE CU_GRAPH_NODE_TYPE_MEM_FREE,
CUDA_CONDITIONAL_NODE CU_GRAPH_NODE_TYPE_CONDITIONAL, cuda_copy_2d CUDA_MEMCPY2D,
cuda_copy_2d.to.array CUDA_MEMCPY2D.dstArray, cuda_copy_2d.width CUDA_MEMCPY2D.WidthInBytes, cuda_copy_3d CUDA_MEMCPY3D,
cuda_copy_3d CUDA_MEMCPY3D_PEER, cuda_copy_3d.from.host CUDA_MEMCPY3D.srcHost,
cuda_copy_3d.to.device CUDA_MEMCPY3D_PEER.dstDevice, cuda_batch_copy CUDA_MEMCPY3D_BATCH_OP,
cuda_batch_copy.to.address CUDA_MEMCPY3D_BATCH_OP.dst.op.ptr.ptr,
cuda_batch_copy.depth CUDA_MEMCPY3D_BATCH_OP.extent.depth, cuda_array_2d.channels CUDA_ARRAY_DESCRIPTOR.NumChannels,
cuda_array_3d.flags CUDA_ARRAY3D_DESCRIPTOR.Flags, cuda_placement.ordinal CUmemAllocationProp.location.id,
cuda_placement.ordinal CUmemPoolProps.location.id, cuda_external_memory.size CUDA_EXTERNAL_MEMORY_HANDLE_DESC.size,
cuda_external_buffer.size CUDA_EXTERNAL_MEMORY_BUFFER_DESC.size,
cuda_resource.address CUDA_RESOURCE_DESC.res.linear.devPtr, cuda_launch_config.stream CUlaunchConfig.hStream,
cuda_device_launch CUDA_LAUNCH_PARAMS, cuda_device_launch.stream CUDA_LAUNCH_PARAMS.hStream,
cuda_kernel_node CUDA_KERNEL_NODE_PARAMS, cuda_kernel_node.kernel CUDA_KERNEL_NODE_PARAMS.kern,
cuda_fill_node CUDA_MEMSET_NODE_PARAMS, cuda_allocation_node CUDA_MEM_ALLOC_NODE_PARAMS,
cuda_allocation_node.bytes CUDA_MEM_ALLOC_NODE_PARAMS.bytesize
"""
HIP = """
HIP_OUT_OF_MEMORY hipErrorOutOfMemory, HIP_NO_DRIVER hipErrorInsufficientDriver, HIP_ON_DEVICE hipMemLocationTypeDevice,
HIP_ATTRIBUTE_INTEGRATED hipDeviceAttributeIntegrated, HIP_ARRAY_IS_LAYERED (hipArrayLayered|hipArrayCubemap),
HIP_TO_DEVICE hipMemcpyHostToDevice, HIP_ON_DEVICE_ALONE hipMemcpyDeviceToDevice,
HIP_GRAPH_NODE+1 hipGraphNodeTypeGraph, HIP_LAST_EARLY_NODE hipGraphNodeTypeEventRecord,
hip_channels hipChannelFormatDesc, hip_pitched.pitch hipPitchedPtr.pitch,
hip_array_2d.channels HIP_ARRAY_DESCRIPTOR.NumChannels, hip_array_3d.flags HIP_ARRAY3D_DESCRIPTOR.Flags,
hip_copy_2d hip_Memcpy2D, hip_copy_2d.to.array hip_Memcpy2D.dstArray, hip_copy_3d hipMemcpy3DParms,
hip_copy_3d.to.address hipMemcpy3DParms.dstPtr.ptr, hip_copy_3d.kind hipMemcpy3DParms.kind,
hip_external_memory.size hipExternalMemoryHandleDesc.size, hip_device_launch hipLaunchParams,
hip_device_launch.stream hipLaunchParams.stream, hip_kernel_node hipKernelNodeParams,
hip_kernel_node.function hipKernelNodeParams.func, hip_fill_node hipMemsetParams
"""
LEVEL_ZERO = """
ZERO_NO_HOST_MEMORY ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, ZERO_NO_DEVICE_MEMORY ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
ZERO_UNINITIALIZED ZE_RESULT_ERROR_UNINITIALIZED, ZERO_UNSUPPORTED_SIZE ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
ZERO_DEVICE_PROPERTIES @DEVICE_PROPERTIES, ZERO_MEMORY_PROPERTIES @DEVICE_MEMORY_PROPERTIES, ZERO_CONTEXT @CONTEXT_DESC,
ZERO_QUEUE @COMMAND_QUEUE_DESC, ZERO_EVENT_POOL @EVENT_POOL_DESC, ZERO_EVENT @EVENT_DESC, ZERO_MODULE @MODULE_DESC,
ZERO_DEVICE_MEMORY @DEVICE_MEM_ALLOC_DESC, ZERO_IMPORT @EXTERNAL_MEMORY_IMPORT_FD, ZERO_KERNEL @KERNEL_DESC,
ZERO_PCI_PROPERTIES @PCI_EXT_PROPERTIES, ZERO_CPU ZE_DEVICE_TYPE_CPU,
ZERO_IS_INTEGRATED ZE_DEVICE_PROPERTY_FLAG_INTEGRATED, ZERO_SYNCHRONOUS ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS,
ZERO_POOL_IPC ZE_EVENT_POOL_FLAG_IPC, ZERO_POOL_TIMESTAMPS ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
ZERO_SCOPE_HOST ZE_EVENT_SCOPE_FLAG_HOST, zero_device ze_device_properties_t,
zero_device.tick_nanos ze_device_properties_t.timerResolution, zero_device.name ze_device_properties_t.name,
zero_memory ze_device_memory_properties_t, zero_memory.size ze_device_memory_properties_t.totalSize,
zero_pci ze_pci_ext_properties_t, zero_image ze_image_desc_t, zero_image.layout ze_image_desc_t.format.layout,
zero_image.levels ze_image_desc_t.miplevels, zero_region ze_image_region_t, zero_region ze_copy_region_t,
zero_kernel.name ze_kernel_desc_t.pKernelName, zero_module ze_module_desc_t,
zero_queue.mode ze_command_queue_desc_t.mode, zero_physical_memory.size ze_physical_mem_desc_t.size,
zero_event_pool ze_event_pool_desc_t, zero_event.signal_scope ze_event_desc_t.signal,
zero_stamps ze_kernel_timestamp_result_t
""".replace("@", "ZE_STRUCTURE_TYPE_")


def value_of(word, is_struct):
    if not is_struct:
        return f"(long)({word})"
    return "offsetof({}, {})".format(*word.split(".", 1)) if "." in word else f"sizeof({word})"


def compiles(api, includes, pairs, functions, *flags):
    lines = [*(f"#include <{name}>" for name in includes), f'#include "apis/{api}/api.h"', PREAMBLE, *functions]
    for ours, theirs in map(str.split, pairs.split(",")):
        lines.append(
            f'static_assert({value_of(ours, ours.islower())} == {value_of(theirs, ours.islower())}, "{ours}");'
        )
    source = scratch() / "compare.cc"
    source.write_text("\n".join(lines))
    done = run(["c++", "-std=c++17", "-fsyntax-only", "-w", f"-I{ROOT}/shim", *flags, source])
    assert done.returncode == 0, re.findall(r"error: .*", done.stderr)


def hooks_of(api, macro):
    """The fields that `macro` puts between @ signs, for each function that we wrap."""
    source = scratch() / "hooks.c"
    source.write_text(f'#define UNPACK(...) __VA_ARGS__\n#define {macro}\n#include "apis/{api}/hooks.def"\n')
    text = run(["cc", "-E", "-P", f"-I{ROOT}/shim", source]).stdout
    return [[field.strip() for field in row.split("@")] for row in re.findall(r"<<<(.*?)>>>", text, re.S)]


def test_cuda():
    folder = environment("cuda") / "targets/x86_64-linux"
    hooks = hooks_of(
        "cuda",
        "FORM(family, suffix, version, twin, parameters, ...) <<<family@family##suffix@version@twin@parameters>>>",
    )
    typedefs = set(re.findall(r"PFN_(\w+?)_v(\d+)(_pt..)?\)", (folder / "include/cudaTypedefs.h").read_text()))
    exports = run(["nm", "-D", folder / "lib/stubs/libcuda.so"]).stdout.split()
    assert len(hooks) > 150 and [name for _, name, *_ in hooks if name not in exports] == []

    for family in {family for family, *_ in hooks}:
        ours = {(int(version), twin == "true") for name, _, version, twin, _ in hooks if name == family}
        plain = {(int(version), False) for name, version, twin in typedefs if name == family and not twin}
        has_twin = any(twin for name, _, twin in typedefs if name == family)
        expected = {form for form in plain if form >= min(ours)}
        assert ours == expected | {(version, True) for version, _ in expected if has_twin}, family

    functions = [f"ALIKE({parameters}, PFN_{family}_v{version})" for family, _, version, _, parameters in hooks]
    compiles("cuda", ["cudaTypedefs.h"], CUDA, functions, f"-I{folder}/include", "-D__CUDA_API_VERSION_INTERNAL")


@pytest.mark.parametrize(
    "api, header, pairs, macro",
    [
        ("hip", "hip/hip_runtime_api.h", HIP, "FORM(name, twin, parameters, ...) <<<name@parameters>>>"),
        ("level_zero", "level_zero/ze_api.h", LEVEL_ZERO, "HOOK(name, parameters, ...) <<<name@parameters>>>"),
    ],
    ids=["hip", "level_zero"],
)
def test_debians_headers(api, header, pairs, macro):
    """They lack the newest functions. Those of HIP are read as C, where no template shares their names."""
    declared = run(["cc", "-E", "-P", "-D__HIP_PLATFORM_AMD__", Path("/usr/include", header)]).stdout
    hooks = hooks_of(api, macro)
    functions = []
    for name, parameters in hooks:
        if theirs := re.search(rf"\b{name}\s*(\([^;{{]*\))\s*;", declared):
            functions.append(f"typedef int (*{name}_t){theirs[1]}; ALIKE({parameters}, {name}_t)")
    assert len(functions) > 0.75 * len(hooks)
    compiles(api, [header], pairs, functions, "-D__HIP_PLATFORM_AMD__")

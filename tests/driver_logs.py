"""What a program really allocated, by the driver's own account of the same run."""

import json
import re

POCL_LOG = {"POCL_DEBUG": "general,memory,refcounts"}
VULKAN_CAPTURE = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_LUNARG_gfxreconstruct",
    "GFXRECON_CAPTURE_FILE": "capture.gfxr",
    "GFXRECON_CAPTURE_FILE_TIMESTAMP": "false",
    "GFXRECON_CAPTURE_FILE_FLUSH": "true",
    "GFXRECON_MEMORY_TRACKING_MODE": "assisted",
    "GFXRECON_LOG_OUTPUT_TO_CONSOLE": "false",
}


def sizes_in_pocl_log(log):
    """Of each buffer and image. An image that is made on a buffer has none of its own."""
    views = set(re.findall(r"Created Image: +(\d+) \(\w+\), Refbuffer", log))
    made = re.findall(r"Created (?:Buffer|Image) (\d+) \(\w+\), [^\n]*?SIZE (\d+)", log)
    return [int(size) for number, size in made if number not in views]


def sizes_in_vulkan_capture(folder):
    """Of each vkAllocateMemory that succeeded."""
    folder.native("gfxrecon-convert", "--output", "capture.jsonl", "capture.gfxr")
    lines = (folder.path / "capture.jsonl").read_text(errors="replace").splitlines()
    calls = [json.loads(line)["vkFunc"] for line in lines if '"name":"vkAllocateMemory"' in line]
    return [call["args"]["pAllocateInfo"]["allocationSize"] for call in calls if call["return"] == "VK_SUCCESS"]

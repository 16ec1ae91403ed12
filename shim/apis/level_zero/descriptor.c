#include "apis/level_zero/descriptor.h"

const struct api level_zero_api = {
    .name = "level_zero",
    .title = "Level Zero",
    .libraries = ZERO_LIBRARIES,
    .driver_files = TEXTS("libze_*"),
    .first_format = 2,
    .entries = IN_SHIM(&zero_entries),
    .calls_that_keep_nothing = TEXTS("ze*"),
    .settings = TEXTS("ZE_AFFINITY_MASK", "ZE_FLAT_DEVICE_HIERARCHY", "ZE_ENABLE_PCI_ID_DEVICE_ORDER",
                      "ZE_ENABLE_ALT_DRIVERS", "ONEAPI_DEVICE_SELECTOR"),
    .error_name = zero_error_name,
    .survey = IN_TOOLS(zero_survey),
    .workload = IN_TOOLS(&zero_workload),
};

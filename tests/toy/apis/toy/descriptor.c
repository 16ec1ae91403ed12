#include "apis/toy/toy.h"

const struct api toy_api = {
    .name = "toy",
    .title = "Toy",
    .libraries = TEXTS("libtoy.so*"),
    .driver_files = TEXTS("libtoy.so*"),
    .exports = IN_SHIM(&toy_exports),
    .survey = IN_TOOLS(toy_survey),
};

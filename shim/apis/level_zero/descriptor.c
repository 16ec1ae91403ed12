#include "intercept/api.h"

const struct api level_zero_api = {
    .name = "level_zero",
    .title = "Level Zero",
    .libraries = TEXTS("libze_loader*"),
    .driver_files = TEXTS("libze_*"),
    .unwatched = true,
};

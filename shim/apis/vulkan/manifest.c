/* Making the layer known to the Vulkan loader. */
#include "apis/vulkan/api.h"
#include "ledger/layout.h"

#include "base/options.h"
#include "base/output_name.h"
#include "base/sys.h"
#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

#define MANIFEST "/vulkan/implicit_layer.d/memprof.json"

/* layer.json, which names the library as "../../../libmemprof.so". */
static const char manifest_text[] = {
#include "layer.json.inc"
};

static char folder[PATH_SIZE], path[PATH_SIZE], temporary[PATH_SIZE];

static bool descend(const char *name)
{
    return text_append(path, sizeof path, "/%s", name) && sys_private_folder(path) == 0;
}

/* Builds the installed layout in a private folder, around a link to the library. */
static bool make_private_copy(const char *library, const char *root)
{
    char name[48];

    TEXT_SET(path, "%s", root);
    TEXT_SET(name, "memprof-%u", geteuid());
    if (!descend(name))
        return false;
    TEXT_SET(name, "%llx", (unsigned long long)hash_text(0, library));
    if (!descend(name) || !TEXT_SET(temporary, "%s/libmemprof.so", path))
        return false;
    SYS(symlinkat, library, AT_FDCWD, temporary);

    return descend("memprof-layer") && TEXT_SET(folder, "%s", path) && descend("vulkan") &&
           descend("implicit_layer.d") && TEXT_SET(temporary, "%s/%d.tmp", path, sys_pid()) &&
           TEXT_SET(path, "%s" MANIFEST, folder) &&
           (sys_exists(path) || sys_replace_file(path, temporary, manifest_text, sizeof manifest_text) == 0);
}

/* A folder that, listed in XDG_DATA_DIRS, makes the loader take `library` as an implicit
 * layer; NULL if there can be none. The one that is installed beside the library serves;
 * for a library that was copied alone, one is made under the temporary folder. */
static const char *manifest_folder(const char *library, char *const *environment)
{
    const char *file = text_file_name(library);
    const char *root = environment_get(environment, "TMPDIR");

    if (strcmp(file, "libmemprof.so") == 0 &&
        TEXT_SET(folder, "%.*smemprof-layer", (int)(file - library), library) && !strchr(folder, ':') &&
        TEXT_SET(path, "%s" MANIFEST, folder) && sys_exists(path))
        return folder;
    return make_private_copy(library, root && *root == '/' && !strchr(root, ':') ? root : "/tmp") ? folder
                                                                                                  : NULL;
}

const struct layer_offer vulkan_layer = {"XDG_DATA_DIRS", "/usr/local/share:/usr/share", manifest_folder,
                                         1U << GAP_NO_VULKAN_LAYER};

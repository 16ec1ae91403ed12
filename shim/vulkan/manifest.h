/* Making the layer known to the Vulkan loader. */
#ifndef MEMPROF_VULKAN_MANIFEST_H
#define MEMPROF_VULKAN_MANIFEST_H

/* A folder that, listed in XDG_DATA_DIRS, makes the loader take `library` as an implicit
 * layer; NULL if there can be none. The one that is installed beside the library serves;
 * for a library that was copied alone, one is made under the temporary folder. */
const char *vulkan_offer_manifest(const char *library, char *const *environment);

#endif

/* Searching pNext chains. */
#include "apis/vulkan/layer.h"

#include <vulkan/vk_layer.h>

_Static_assert(offsetof(VkLayerInstanceCreateInfo, function) == offsetof(VkLayerDeviceCreateInfo, function),
               "the loader's two create infos begin alike");

const void *find_in_chain(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *item = chain;

    while (item && item->sType != type)
        item = item->pNext;
    return item;
}

void *find_layer_link(const void *chain, VkStructureType type)
{
    const VkLayerInstanceCreateInfo *item = find_in_chain(chain, type);

    while (item && item->function != VK_LAYER_LINK_INFO)
        item = find_in_chain(item->pNext, type);
    return (void *)item;
}

/* The Vulkan back end, a layer. hooks.def says what each wrapped function does with these.
 * Handles of every type are 64 bits wide on the systems that we support. */
#ifndef MEMPROF_APIS_VULKAN_LAYER_H
#define MEMPROF_APIS_VULKAN_LAYER_H

#include "apis/vulkan/api.h"
#include "apis/vulkan/newer.h"
#include "base/lock.h"
#include "base/map.h"
#include "objects/backend.h"

#define ALLOCATOR const VkAllocationCallbacks *allocator
/* X(kind, what a report calls one, its VkObjectType). Numbers stand for types that older headers lack. */
// clang-format off
#define OBJECT_KINDS(X) \
    X(INSTANCE, "instance", VK_OBJECT_TYPE_INSTANCE) X(SURFACE, "surface", VK_OBJECT_TYPE_SURFACE_KHR) \
    X(MESSENGER, "debug_messenger", VK_OBJECT_TYPE_DEBUG_UTILS_MESSENGER_EXT) \
    X(REPORT_CALLBACK, "debug_callback", VK_OBJECT_TYPE_DEBUG_REPORT_CALLBACK_EXT) \
    X(DEVICE, "device", VK_OBJECT_TYPE_DEVICE) X(MEMORY, "memory", VK_OBJECT_TYPE_DEVICE_MEMORY) \
    X(BUFFER, "buffer", VK_OBJECT_TYPE_BUFFER) X(IMAGE, "image", VK_OBJECT_TYPE_IMAGE) \
    X(BUFFER_VIEW, "buffer_view", VK_OBJECT_TYPE_BUFFER_VIEW) \
    X(IMAGE_VIEW, "image_view", VK_OBJECT_TYPE_IMAGE_VIEW) X(FENCE, "fence", VK_OBJECT_TYPE_FENCE) \
    X(SEMAPHORE, "semaphore", VK_OBJECT_TYPE_SEMAPHORE) X(EVENT, "event", VK_OBJECT_TYPE_EVENT) \
    X(QUERY_POOL, "query_pool", VK_OBJECT_TYPE_QUERY_POOL) \
    X(SHADER_MODULE, "shader_module", VK_OBJECT_TYPE_SHADER_MODULE) X(SHADER, "shader", 1000482000) \
    X(PIPELINE, "pipeline", VK_OBJECT_TYPE_PIPELINE) \
    X(PIPELINE_CACHE, "pipeline_cache", VK_OBJECT_TYPE_PIPELINE_CACHE) \
    X(PIPELINE_LAYOUT, "pipeline_layout", VK_OBJECT_TYPE_PIPELINE_LAYOUT) \
    X(SAMPLER, "sampler", VK_OBJECT_TYPE_SAMPLER) \
    X(YCBCR_CONVERSION, "sampler_ycbcr_conversion", VK_OBJECT_TYPE_SAMPLER_YCBCR_CONVERSION) \
    X(DESCRIPTOR_SET_LAYOUT, "descriptor_set_layout", VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT) \
    X(DESCRIPTOR_POOL, "descriptor_pool", VK_OBJECT_TYPE_DESCRIPTOR_POOL) \
    X(DESCRIPTOR_SET, "descriptor_set", VK_OBJECT_TYPE_DESCRIPTOR_SET) \
    X(UPDATE_TEMPLATE, "descriptor_update_template", VK_OBJECT_TYPE_DESCRIPTOR_UPDATE_TEMPLATE) \
    X(COMMAND_POOL, "command_pool", VK_OBJECT_TYPE_COMMAND_POOL) \
    X(COMMAND_BUFFER, "command_buffer", VK_OBJECT_TYPE_COMMAND_BUFFER) \
    X(RENDER_PASS, "render_pass", VK_OBJECT_TYPE_RENDER_PASS) \
    X(FRAMEBUFFER, "framebuffer", VK_OBJECT_TYPE_FRAMEBUFFER) \
    X(SWAPCHAIN, "swapchain", VK_OBJECT_TYPE_SWAPCHAIN_KHR) \
    X(PRIVATE_DATA_SLOT, "private_data_slot", VK_OBJECT_TYPE_PRIVATE_DATA_SLOT) \
    X(VALIDATION_CACHE, "validation_cache", VK_OBJECT_TYPE_VALIDATION_CACHE_EXT) \
    X(ACCELERATION_STRUCTURE, "acceleration_structure", VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR) \
    X(VIDEO_SESSION, "video_session", 1000023000) \
    X(VIDEO_PARAMETERS, "video_session_parameters", 1000023001) X(MICROMAP, "micromap", 1000396000)
// clang-format on

#define KIND_ID(kind, ...) KIND_##kind,
enum kind { OBJECT_KINDS(KIND_ID) KIND_COUNT };
#undef KIND_ID

/* The functions below us, by the type that hooks.def gives them. */
#define HOOK(name, parameters, ...) VkResult(*name) parameters;
#define VOID_HOOK(name, parameters, ...) void(*name) parameters;
#define ADDRESS_HOOK(name) PFN_vkGetBufferDeviceAddress name;
#define COMMAND(name, parameters, ...) void (*name)(VkCommandBuffer handle, UNPACK parameters);
#define BARE_COMMAND(name, ...) void (*name)(VkCommandBuffer handle);
// clang-format off
#define CALLED_FUNCTIONS(X) \
    X(vkDestroyDevice) X(vkGetBufferMemoryRequirements) X(vkGetImageMemoryRequirements) \
    X(vkGetImageMemoryRequirements2) X(vkGetImageMemoryRequirements2KHR) X(vkGetQueryPoolResults) \
    X(vkCmdResetQueryPool) X(vkCmdWriteTimestamp) X(vkResetQueryPool) X(vkResetQueryPoolEXT) \
    X(vkGetDeviceMemoryCommitment) X(vkGetSwapchainImagesKHR)
// clang-format on
#define CALLED(name) PFN_##name name;
struct device_api {
#include "apis/vulkan/hooks.def"
    CALLED_FUNCTIONS(CALLED)
};
#undef HOOK
#undef VOID_HOOK
#undef ADDRESS_HOOK
#undef COMMAND
#undef BARE_COMMAND
#undef CALLED

enum { FAMILY_LIMIT = 16 };

/* A physical device. It outlives its instance, so that a program which opens it again adds to
 * the same rows. */
struct gpu {
    struct device device;
    struct space types[VK_MAX_MEMORY_TYPES];
    struct space imports, swapchains;
    uint32_t lazy_types; /* a bit for each */
    uint32_t heap_of_type[VK_MAX_MEMORY_TYPES];
    VkQueueFamilyProperties families[FAMILY_LIMIT];
    double nanos_per_tick;
    struct map queues; /* struct queue, by family and index */
    struct gpu *next;
};

/* Instances and devices are found by the loader's table pointer, which their dispatchable
 * children share. Their records are reused and never freed, so that takes no lock. */
struct registered {
    const void *key;
    bool taken;
    struct registered *next;
    uint64_t serial; /* tells the handles of one from those of another */
    bool is_drivers; /* a driver made it, as OpenGL on Vulkan does: nothing of it is recorded */
};

struct instance {
    struct registered registered;
    VkInstance handle;
    PFN_vkGetInstanceProcAddr lookup;
    struct instance_api api;
    PFN_vkVoidFunction below[16]; /* the instance functions that we wrap */
    struct device_api offered; /* the device functions that the layer below has offered for all its devices */
};

struct logical_device {
    struct registered registered;
    VkDevice handle;
    VkPhysicalDevice physical;
    struct instance *instance;
    struct gpu *gpu;
    PFN_vkGetDeviceProcAddr lookup;
    struct device_api api;
    bool may_use_multiview;
    bool binds_unfollowed; /* it has ways to bind resources that we do not follow */
    bool resets_on_host, added_host_reset;

    struct lock lock;   /* guards what follows, and every detail */
    struct map details; /* by object id */
    struct map queues;  /* struct submitter, by handle */
    struct map lazy;    /* a set of the handles of lazily allocated memory */
};

static inline uint64_t child_id(const struct registered *parent, enum kind kind, uint64_t handle)
{
    return handle ? object_id(parent->serial << 16 | 0xee << 8 | kind, handle) : 0;
}

/* These expect a `device` in scope. */
#define ID(kind, handle) child_id(&device->registered, (kind), (uint64_t)(handle))
#define BUFFER(handle) ID(KIND_BUFFER, handle)
#define IMAGE(handle) ID(KIND_IMAGE, handle)

/* chain.c */

/* The first structure of a type in a pNext chain, or NULL. */
const void *find_in_chain(const void *chain, VkStructureType type);

/* The loader's create info of this type that leads to the next layer, or NULL. It is the layer's to advance.
 */
void *find_layer_link(const void *chain, VkStructureType type);

/* registry.c */

/* NULL if there is no memory. The record is zeroed, and is found once its key is published. */
struct instance *instance_reserve(void);
struct logical_device *device_reserve(void);
void registered_publish(struct registered *registered, const void *dispatchable);

/* Frees the record for another instance or device, so read what is needed of it first. */
void registered_retire(struct registered *registered);

/* From the handle itself or that of any dispatchable child. NULL if it is unknown. */
struct instance *instance_of(const void *dispatchable);
struct logical_device *device_of(const void *dispatchable);

/* gpus.c */

/* Lists all the instance's devices, and returns the record of this one. NULL if there is no memory. */
struct gpu *gpu_open(struct instance *instance, VkPhysicalDevice physical);

/* The same record each time, or NULL if there is no memory. */
struct queue *gpu_queue(struct gpu *gpu, uint32_t family, uint32_t index);

/* callbacks.c */

union callback_info {
    VkDebugUtilsMessengerCreateInfoEXT messenger;
    VkDebugReportCallbackCreateInfoEXT report;
};

/* The create info to pass down for an object of an instance: `info`, or `copy` with our callback. */
const void *wrap_callback(enum kind kind, const void *info, union callback_info *copy);

/* device.c and dispatch.c */

/* Our wrapper of a device function, or NULL. */
PFN_vkVoidFunction device_hook(const char *name);

/* The same for all of an instance's devices, once the second has been called. NULL if one might have nothing
 * to call. */
PFN_vkVoidFunction device_hook_for_instance(struct instance *instance, const char *name);
void instance_load_device_functions(struct instance *instance);
void device_load_api(struct logical_device *device);
VkResult VKAPI_CALL layer_create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info, ALLOCATOR,
                                        VkDevice *made);
PFN_vkVoidFunction VKAPI_CALL layer_get_device_function(VkDevice handle, const char *name);
void VKAPI_CALL layer_destroy_device(VkDevice handle, ALLOCATOR);

/* children.c: what we keep about an object, besides the account's count. */

struct detail {
    enum kind kind;
    uint64_t id, pool;
    char *name;           /* a pipeline's or a shader module's, as the program gave it */
    char *source;         /* a shader module's file, or the name that a pipeline has from its shader */
    uint64_t code_hash;   /* a shader module's */
    struct ranges sparse; /* the bound parts of a sparse resource */
    uint64_t sparse_bytes;
    bool unfollowed;       /* a resource that commands which we do not follow may use */
    VkFormat format;       /* an image's */
    uint32_t family;       /* a command pool's; FAMILY_LIMIT if it cannot be timed */
    struct map members;    /* a pool's children, a framebuffer's views, or a set's resources */
    struct vector entries; /* an update template's */
    uint64_t used_in;      /* the submission and op that last used a set */
    struct recording *recording;
};

struct space *space_of(enum kind kind);
void child_created(struct logical_device *device, enum kind kind, uint64_t handle, uint64_t parent);
void children_created(struct logical_device *device, enum kind kind, const uint64_t *handles, uint32_t count);
/* These go when their pool is reset or destroyed. */
void pooled_children_created(struct logical_device *device, enum kind kind, const uint64_t *handles,
                             uint32_t count, uint64_t pool);
void child_destroyed(struct logical_device *device, enum kind kind, uint64_t handle);
void children_destroyed(struct logical_device *device, enum kind kind, const uint64_t *handles,
                        uint32_t count);
void child_named(struct logical_device *device, const VkDebugUtilsObjectNameInfoEXT *info);
void pool_emptied(struct logical_device *device, uint64_t pool);

/* These need the device's lock. detail_add returns NULL if there is no memory. */
struct detail *detail_add(struct logical_device *device, enum kind kind, uint64_t id, uint64_t pool);
void details_clear(struct logical_device *device);

static inline struct detail *detail_of(const struct logical_device *device, uint64_t id)
{
    return map_get_pointer(&device->details, id);
}

/* memory.c */

void memory_allocated(struct logical_device *device, const VkMemoryAllocateInfo *info, VkResult result,
                      const uint64_t *made);
void buffer_created(struct logical_device *device, uint64_t handle, const VkBufferCreateInfo *info);
void image_created(struct logical_device *device, uint64_t handle, const VkImageCreateInfo *info);
void buffer_bound(struct logical_device *device, VkBuffer buffer, VkDeviceMemory memory, uint64_t offset);
void image_bound(struct logical_device *device, VkImage image, VkDeviceMemory memory, uint64_t offset,
                 const void *chain);
void memory_freed(struct logical_device *device, uint64_t handle);
void swapchain_created(struct logical_device *device, uint64_t handle, const VkSwapchainCreateInfoKHR *info);

/* Reads how much of each lazy allocation is committed. */
void memory_read_commitments(struct logical_device *device);

/* Records a call that failed with VK_ERROR_OUT_OF_DEVICE_MEMORY, and named no memory type. */
void memory_ran_out(struct logical_device *device, const char *call);

void host_copied(struct logical_device *device, const struct host_copy *copy, enum direction direction);
void host_copied_image(struct logical_device *device, const struct host_image_copy *copy);

/* sparse.c */

void sparse_bound(struct logical_device *device, const VkBindSparseInfo *info);

/* pipelines.c: a pipeline with no debug name is called after its shader. */

void shader_module_created(struct logical_device *device, uint64_t handle,
                           const VkShaderModuleCreateInfo *info);
void compute_pipelines_created(struct logical_device *device, const uint64_t *handles, uint32_t count,
                               const VkComputePipelineCreateInfo *infos);
void graphics_pipelines_created(struct logical_device *device, const uint64_t *handles, uint32_t count,
                                const VkGraphicsPipelineCreateInfo *infos);

/* formats.c: the bytes in a region of an image; 0 for a format that it does not know. */
uint64_t texel_bytes(struct logical_device *device, uint64_t image, const VkImageSubresourceLayers *layers,
                     const VkExtent3D *extent);

/* The same for that many slices of a format. */
uint64_t format_bytes(VkFormat format, uint32_t width, uint32_t height, uint64_t slices);

/* descriptors.c */

void framebuffer_created(struct logical_device *device, uint64_t handle, const VkFramebufferCreateInfo *info);
void update_template_created(struct logical_device *device, uint64_t handle,
                             const VkDescriptorUpdateTemplateCreateInfo *info);
void sets_allocated(struct logical_device *device, const VkDescriptorSetAllocateInfo *info,
                    const uint64_t *made);
void sets_updated(struct logical_device *device, uint32_t count, const VkWriteDescriptorSet *writes,
                  uint32_t copy_count, const VkCopyDescriptorSet *copies);
void set_updated_by_template(struct logical_device *device, uint64_t set, uint64_t layout, const void *data);
void descriptor_taken(struct logical_device *device, const struct descriptor_request *request);

void record_pushed(struct recording *recording, uint32_t count, const VkWriteDescriptorSet *writes);
void record_pushed_by_template(struct recording *recording, uint64_t layout, const void *data);

#endif

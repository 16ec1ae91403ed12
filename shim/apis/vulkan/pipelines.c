/* The names that pipelines have from their shaders. */
#include "apis/vulkan/layer.h"
#include "base/arena.h"
#include "base/text.h"

enum {
    SPIRV_MAGIC = 0x07230203,
    HEADER_WORDS = 5,
    OP_SOURCE = 3,
    OP_STRING = 7,
    OP_FUNCTION = 54,
    NAME_SIZE = 160
};

struct shader {
    char file[NAME_SIZE];
    uint64_t hash;
};

/* The first instruction with this opcode and at least `least` words, and this first operand unless that is 0.
 */
static const uint32_t *find_instruction(const uint32_t *code, size_t count, uint32_t opcode, uint32_t least,
                                        uint32_t operand)
{
    for (size_t at = HEADER_WORDS, length; at < count && (length = code[at] >> 16) && length <= count - at &&
                                           (code[at] & 0xffff) != OP_FUNCTION;
         at += length)
        if ((code[at] & 0xffff) == opcode && length >= least && (!operand || code[at + 1] == operand))
            return code + at;
    return NULL;
}

static struct shader read_shader(const VkShaderModuleCreateInfo *info)
{
    size_t count = info->codeSize / sizeof *info->pCode;
    bool is_spirv = count > HEADER_WORDS && info->pCode[0] == SPIRV_MAGIC;
    /* OpSource has a language, a version and perhaps the id of a file's name. */
    const uint32_t *source = is_spirv ? find_instruction(info->pCode, count, OP_SOURCE, 4, 0) : NULL;
    const uint32_t *file =
        source && source[3] ? find_instruction(info->pCode, count, OP_STRING, 3, source[3]) : NULL;
    struct shader shader = {.hash = 1};

    for (size_t i = 0; i < count; i++)
        shader.hash = hash_mix(shader.hash + 1, info->pCode[i]);
    if (file) {
        const char *path = (const char *)(file + 2);
        size_t length = strnlen(path, ((*file >> 16) - 2) * sizeof *file);
        const char *slash = memrchr(path, '/', length);
        const char *name = slash ? slash + 1 : path;

        TEXT_SET(shader.file, "%.*s", (int)(path + length - name), name);
    }
    return shader;
}

void shader_module_created(struct logical_device *device, uint64_t handle,
                           const VkShaderModuleCreateInfo *info)
{
    struct shader shader = read_shader(info);

    child_created(device, KIND_SHADER_MODULE, handle, 0);
    HOLD(&device->lock);

    struct detail *module = detail_add(device, KIND_SHADER_MODULE, ID(KIND_SHADER_MODULE, handle), 0);
    if (module && !module->source) {
        module->source = arena_copy_text(shader.file);
        module->code_hash = shader.hash;
    }
}

/* The code may be in the stage itself, with no module. */
static struct shader shader_of(const struct logical_device *device,
                               const VkPipelineShaderStageCreateInfo *stage)
{
    const VkShaderModuleCreateInfo *code =
        find_in_chain(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const struct detail *module = detail_of(device, ID(KIND_SHADER_MODULE, stage->module));
    struct shader shader = {0};

    if (!module)
        return code && !stage->module ? read_shader(code) : shader;
    shader.hash = module->code_hash;
    TEXT_SET(shader.file, "%s",
             module->name && *module->name ? module->name
             : module->source              ? module->source
                                           : "");
    return shader;
}

/* `nameless` is what one with only `main` is called, with a hash of its code; NULL to leave it unnamed. */
static void name_pipeline(struct logical_device *device, uint64_t handle,
                          const VkPipelineShaderStageCreateInfo *stage, const char *nameless)
{
    HOLD(&device->lock);
    struct shader shader = shader_of(device, stage);
    const char *entry = stage->pName && strcmp(stage->pName, "main") != 0 ? stage->pName : "";
    char name[2 * NAME_SIZE];

    TEXT_SET(name, "%s%s%s", shader.file, *shader.file && *entry ? ":" : "", entry);
    if (!*name && nameless && shader.hash)
        TEXT_SET(name, "(%s %08x)", nameless, (unsigned)shader.hash);

    struct detail *pipeline = *name ? detail_add(device, KIND_PIPELINE, ID(KIND_PIPELINE, handle), 0) : NULL;
    if (pipeline && !pipeline->source)
        pipeline->source = arena_copy_text(name);
}

void compute_pipelines_created(struct logical_device *device, const uint64_t *handles, uint32_t count,
                               const VkComputePipelineCreateInfo *infos)
{
    children_created(device, KIND_PIPELINE, handles, count);
    for (uint32_t i = 0; i < count; i++)
        if (handles[i])
            name_pipeline(device, handles[i], &infos[i].stage, "dispatch");
}

/* The stages of a part of a pipeline may be ignored, and then need not be there to read. */
static const VkPipelineShaderStageCreateInfo *telling_stage(const VkGraphicsPipelineCreateInfo *info)
{
    const VkPipelineShaderStageCreateInfo *best = NULL;

    if (find_in_chain(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT) ||
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR) ||
        info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR)
        return NULL;
    for (uint32_t i = 0; info->pStages && i < info->stageCount; i++)
        best = !best || info->pStages[i].stage == VK_SHADER_STAGE_FRAGMENT_BIT ? &info->pStages[i] : best;
    return best;
}

void graphics_pipelines_created(struct logical_device *device, const uint64_t *handles, uint32_t count,
                                const VkGraphicsPipelineCreateInfo *infos)
{
    children_created(device, KIND_PIPELINE, handles, count);
    for (uint32_t i = 0; i < count; i++)
        if (handles[i] && telling_stage(&infos[i]))
            name_pipeline(device, handles[i], telling_stage(&infos[i]), NULL);
}

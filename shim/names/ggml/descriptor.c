/* ggml's tensors, as it places them in its buffers, and a step for each graph that it computes. */
#include "base/options.h"
#include "base/text.h"
#include "encode/naming.h"
#include "intercept/patch.h"
#include "names/framework.h"
#include "names/source.h"
#include "objects/backend.h"

enum { INIT_TENSOR, COMPUTE_GRAPH, PATCH_COUNT };

static struct patches patches;

static struct {
    const char *(*name)(const void *tensor);
    const char *(*operation)(const void *tensor);
    size_t (*bytes)(const void *tensor);
    bool (*is_on_host)(void *buffer);
} ggml;

#define TENSORS(where)                                                                                  \
    {                                                                                                   \
        .api = "pool", .name = GGML_POOL, .object = "tensor", .placement = (where), .role = ROLE_PIECE, \
        .pooled = true                                                                                  \
    }
static struct space spaces[PLACEMENTS] = {TENSORS(PLACEMENT_HOST), TENSORS(PLACEMENT_ACCELERATOR)};

/* A planner lets tensors overlap, and never says when one is dead. So each is counted, and freed at once. */
static int init_tensor(void *buffer, void *tensor)
{
    uint64_t id = object_id((uintptr_t)spaces, (uintptr_t)tensor);

    account_note_gap(GAP_GGML);
    if (!text_in_list(ggml.operation(tensor), TEXTS("VIEW", "RESHAPE", "PERMUTE", "TRANSPOSE"))) {
        object_created(&(struct object_spec){
            .id = id,
            .space = &spaces[ggml.is_on_host(buffer) ? PLACEMENT_HOST : PLACEMENT_ACCELERATOR],
            .bytes = ggml.bytes(tensor),
            .name = *ggml.name(tensor) ? ggml.name(tensor) : ggml.operation(tensor)});
        object_released(id);
    }
    return ((__typeof__(&init_tensor))patches.all[INIT_TENSOR].real)(buffer, tensor);
}

static int compute_graph(void *scheduler, void *graph)
{
    int status = ((__typeof__(&compute_graph))patches.all[COMPUTE_GRAPH].real)(scheduler, graph);

    framework_step(STEP_CALL);
    return status;
}

static struct patches patches = {
    (struct patch[]){
        [INIT_TENSOR] = {"ggml_backend_buffer_init_tensor", (void *)init_tensor},
        [COMPUTE_GRAPH] = {"ggml_backend_sched_graph_compute_async", (void *)compute_graph},
    },
    PATCH_COUNT,
};

/* They are all in one library, so `is_on_host` stands for the others. */
static bool find_api(void *library)
{
    if (!ggml.is_on_host) {
        ggml.name = library_symbol(library, "ggml_get_name");
        ggml.operation = library_symbol(library, "ggml_op_desc");
        ggml.bytes = library_symbol(library, "ggml_nbytes");
        ggml.is_on_host = library_symbol(library, "ggml_backend_buffer_is_host");
    }
    return ggml.name && ggml.operation && ggml.bytes && ggml.is_on_host;
}

static void look_for_ggml(void *library, const char *symbol)
{
    (void)symbol;
    if (library_symbol(library, patches.all[INIT_TENSOR].symbol) && find_api(library))
        patches_apply(&patches, library);
}

const struct name_source ggml_source = {&options.frameworks, look_for_ggml};

#include "apis/opencl/api.h"
#include "base/text.h"

#include "ledger/layout.h"

enum { PLATFORM_LIMIT = 16, DEVICE_LIMIT = 64 };

/* From cl_khr_device_uuid and cl_khr_pci_bus_info. A device without them refuses the query. */
enum { QUERY_UUID = 0x106A, QUERY_PCI_BUS_INFO = 0x410F };

/* From cl_amd_device_attribute_query. */
enum { QUERY_AMD_TOPOLOGY = 0x4037, QUERY_AMD_BOARD_NAME = 0x4038, TOPOLOGY_IS_PCI = 1 };

struct amd_topology {
    cl_uint type;
    uint8_t unused[17], bus, slot, function;
};

#define ASK(query, answer) (api->clGetDeviceInfo(id, (query), sizeof(answer), &(answer), NULL) == CL_SUCCESS)

static unsigned type_of(const cl_icd_dispatch *api, cl_device_id id)
{
    cl_device_type type = 0;
    cl_bool unified = CL_FALSE;

    if (!ASK(CL_DEVICE_TYPE, type) || !(type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)))
        return DEVICE_OTHER;
    if (type & CL_DEVICE_TYPE_CPU)
        return DEVICE_SOFTWARE;
    return ASK(CL_DEVICE_HOST_UNIFIED_MEMORY, unified) && unified ? DEVICE_INTEGRATED : DEVICE_DISCRETE;
}

/* ROCm names a device by its architecture alone, as in gfx1030. */
static void describe_as_amd(const cl_icd_dispatch *api, cl_device_id id, struct device_facts *facts)
{
    struct amd_topology topology = {0};
    char board[128] = "";
    char architecture[64];

    if (!*facts->pci && ASK(QUERY_AMD_TOPOLOGY, topology) && topology.type == TOPOLOGY_IS_PCI)
        device_set_pci(facts, UNKNOWN_PCI_DOMAIN, topology.bus, topology.slot, topology.function);
    if (ASK(QUERY_AMD_BOARD_NAME, board) && *board && !strstr(facts->name, board) &&
        TEXT_SET(architecture, "%s", facts->name))
        TEXT_SET(facts->name, "%s (%s)", board, architecture);
}

const char *opencl_error_name(int error)
{
    switch (error) {
        CASE_OF_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        CASE_OF_NAME(CL_OUT_OF_RESOURCES);
        CASE_OF_NAME(CL_OUT_OF_HOST_MEMORY);
        CASE_OF_NAME(CL_INVALID_BUFFER_SIZE);
        CASE_OF_NAME(CL_INVALID_IMAGE_SIZE);
    default:
        return NULL;
    }
}

void opencl_describe(const cl_icd_dispatch *api, cl_device_id id, struct device_facts *facts)
{
    uint8_t uuid[16] = {0};
    cl_uint pci[4] = {0};
    cl_ulong memory = 0;

    *facts = (struct device_facts){.api = "opencl", .name = "OpenCL device", .type = type_of(api, id)};
    (void)ASK(CL_DEVICE_NAME, facts->name);
    if (ASK(QUERY_UUID, uuid))
        device_set_uuid(facts, uuid);
    if (ASK(QUERY_PCI_BUS_INFO, pci))
        device_set_pci(facts, pci[0], pci[1], pci[2], pci[3]);
    describe_as_amd(api, id, facts);
    if (ASK(CL_DEVICE_GLOBAL_MEM_SIZE, memory))
        facts->heaps[facts->heap_count++] = (struct heap_facts){.size = memory, .on_device = true};
}

void opencl_each_device(const cl_icd_dispatch *api, device_id_visitor *visit, void *context)
{
    cl_platform_id platforms[PLATFORM_LIMIT];
    cl_device_id ids[DEVICE_LIMIT];
    struct device_facts facts;
    cl_uint platform_count = 0;
    uint32_t index = 0;

    if (api->clGetPlatformIDs(PLATFORM_LIMIT, platforms, &platform_count) != CL_SUCCESS)
        return;
    for (cl_uint platform = 0; platform < min_u64(platform_count, PLATFORM_LIMIT); platform++) {
        cl_uint count = 0;

        if (api->clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, DEVICE_LIMIT, ids, &count) !=
            CL_SUCCESS)
            continue;
        for (cl_uint i = 0; i < min_u64(count, DEVICE_LIMIT); i++) {
            opencl_describe(api, ids[i], &facts);
            facts.index = index++;
            visit(ids[i], &facts, context);
        }
    }
}

#include "apis/cuda/descriptor.h"

const char *cuda_error_name(int error)
{
    return error == CUDA_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : NULL;
}

/* Under MIG only the second form gives the instance's own UUID. Drivers before 11.4 lack it. */
static int (*get_uuid_forms[2])(uint8_t uuid[16], int device);

static int get_uuid(uint8_t uuid[16], int device)
{
    return get_uuid_forms[1](uuid, device) == 0 && (uuid[0] || uuid[15]) ? 0
                                                                         : get_uuid_forms[0](uuid, device);
}

struct ordinal_calls cuda_ordinal_calls(void *(*find)(const char *name))
{
    get_uuid_forms[0] = find("cuDeviceGetUuid");
    get_uuid_forms[1] = find("cuDeviceGetUuid_v2");
    return (struct ordinal_calls){.api = "cuda",
                                  .is_integrated = CUDA_ATTRIBUTE_INTEGRATED,
                                  .get_count = find("cuDeviceGetCount"),
                                  .get_name = find("cuDeviceGetName"),
                                  .get_uuid = get_uuid,
                                  .get_pci_address = find("cuDeviceGetPCIBusId"),
                                  .get_total_memory = find("cuDeviceTotalMem_v2"),
                                  .get_attribute = find("cuDeviceGetAttribute")};
}

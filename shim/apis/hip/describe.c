#include "apis/hip/descriptor.h"

const char *hip_error_name(int error)
{
    return error == HIP_OUT_OF_MEMORY ? "hipErrorOutOfMemory" : NULL;
}

struct ordinal_calls hip_ordinal_calls(void *(*find)(const char *name))
{
    return (struct ordinal_calls){.api = "hip",
                                  .is_integrated = HIP_ATTRIBUTE_INTEGRATED,
                                  .get_count = find("hipGetDeviceCount"),
                                  .get_name = find("hipDeviceGetName"),
                                  .get_uuid = find("hipDeviceGetUuid"),
                                  .get_pci_address = find("hipDeviceGetPCIBusId"),
                                  .get_total_memory = find("hipDeviceTotalMem"),
                                  .get_attribute = find("hipDeviceGetAttribute")};
}

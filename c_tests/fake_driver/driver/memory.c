/* The calls that allocate, free, pin and describe memory. */
#include <string.h>

#include "allocation.h"
#include "call.h"
#include "capture.h"
#include "context.h"
#include "schedule.h"
#include "settings.h"

/* `address` points to a `void *` or a CUdeviceptr. */
static CUresult allocate(enum fake_memory memory, void *address, size_t bytes)
{
    if (!address || bytes == 0)
        return violation(CUDA_ERROR_INVALID_VALUE, "needs a place for the address, and a size");
    PROPAGATE(capture_check_thread());
    struct allocation *allocation;
    PROPAGATE(allocation_create(memory, bytes, &allocation));
    memcpy(address, &allocation->start, sizeof allocation->start);
    return CUDA_SUCCESS;
}

static struct allocation *starting_at(const void *address, enum fake_memory memory)
{
    struct allocation *allocation = allocation_at(address);
    bool matches = allocation && allocation->start == address && allocation->memory == memory;
    return matches && !allocation->is_module_variable ? allocation : NULL;
}

/* Freeing waits for the work of the memory's context, as the real driver does in practice. */
static CUresult release(const void *address, enum fake_memory memory, CUresult if_unknown)
{
    PROPAGATE(capture_check_thread());
    struct allocation *allocation = starting_at(address, memory);
    if (allocation) {
        struct context *owner = allocation->context;
        schedule_finish_context(owner);
        PROPAGATE(owner->fault);
        allocation = starting_at(address, memory);
    }
    if (!allocation)
        return violation(if_unknown, "%p is not the start of a live allocation of this kind",
                         address);
    allocation_release(allocation);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return leave(allocate(FAKE_DEVICE, address, bytes));
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(flags == 1 || flags == 2);
    return leave(allocate(FAKE_MANAGED, address, bytes));
}

/* There is one memory, so nothing moves. */
CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice to,
                            __attribute__((unused)) CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(to >= -1 && bytes > 0);
    REQUIRE(allocation_describe((char *)address).memory == FAKE_MANAGED);
    REQUIRE(allocation_describe((char *)address + bytes - 1).memory == FAKE_MANAGED);
    return leave(CUDA_SUCCESS);
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    const void *start = (void *)address;
    enum fake_memory memory = starting_at(start, FAKE_MANAGED) ? FAKE_MANAGED : FAKE_DEVICE;
    return leave(start ? release(start, memory, CUDA_ERROR_INVALID_VALUE) : CUDA_SUCCESS);
}

CUresult cuMemAllocHost_v2(void **address, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return leave(allocate(FAKE_PINNED, address, bytes));
}

/* With unified addressing, all pinned memory is portable and mapped, whatever the flags. */
CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(flags <= 7);
    return leave(allocate(FAKE_PINNED, address, bytes));
}

CUresult cuMemFreeHost(void *address)
{
    ENTER(NEEDS_CONTEXT);
    return leave(address ? release(address, FAKE_PINNED, CUDA_ERROR_INVALID_VALUE) : CUDA_SUCCESS);
}

CUresult cuMemHostRegister_v2(void *address, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(address && bytes > 0 && flags <= 15);
    return leave(allocation_register(address, bytes));
}

CUresult cuMemHostUnregister(void *address)
{
    ENTER(NEEDS_CONTEXT);
    return leave(release(address, FAKE_REGISTERED, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED));
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *device, void *host, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(device && flags == 0);
    const struct allocation *allocation = allocation_at(host);
    if (!allocation || !allocation_is_host(allocation))
        return leave(CUDA_ERROR_INVALID_VALUE);
    *device = (CUdeviceptr)host;
    return leave(CUDA_SUCCESS);
}

CUresult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    ENTER(NEEDS_CONTEXT);
    if (available)
        *available =
            settings.device_bytes - statistics.device_bytes[context_current()->device].live;
    if (total)
        *total = settings.device_bytes;
    return leave(CUDA_SUCCESS);
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *start, size_t *bytes, CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    const struct allocation *allocation = allocation_at((void *)address);
    if (!allocation)
        return leave(CUDA_ERROR_NOT_FOUND);
    if (start)
        *start = (CUdeviceptr)allocation->start;
    if (bytes)
        *bytes = allocation->bytes;
    return leave(CUDA_SUCCESS);
}

/* Memory that the driver does not know has null values. */
static CUresult get_attribute(int attribute, void *value, void *address)
{
    const struct allocation *known = allocation_at(address);
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)value = known ? known->context->handle : NULL;
        break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)value = !known                      ? 0
                             : allocation_is_host(known) ? CU_MEMORYTYPE_HOST
                                                         : CU_MEMORYTYPE_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        *(CUdeviceptr *)value = known ? (CUdeviceptr)address : 0;
        break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        *(void **)value = known && known->memory != FAKE_DEVICE ? address : NULL;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)value = known && known->memory == FAKE_MANAGED;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = known ? known->context->device : -2;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)value = known ? (CUdeviceptr)known->start : 0;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)value = known ? known->bytes : 0;
        break;
    default:
        return violation(CUDA_ERROR_INVALID_VALUE, "attribute %d is not known here", attribute);
    }
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned count, int *attributes, void **values, CUdeviceptr address)
{
    ENTER(NEEDS_INIT);
    REQUIRE(count > 0 && attributes && values);
    for (unsigned i = 0; i < count; i++)
        TRY(get_attribute(attributes[i], values[i], (void *)address));
    return leave(CUDA_SUCCESS);
}

/* Unlike the call for several attributes, this one fails on memory that the driver does not know. */
CUresult cuPointerGetAttribute(void *value, int attribute, CUdeviceptr address)
{
    ENTER(NEEDS_INIT);
    REQUIRE(value);
    if (!allocation_at((void *)address))
        return leave(CUDA_ERROR_INVALID_VALUE);
    return leave(get_attribute(attribute, value, (void *)address));
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(handle);
    const struct allocation *allocation = allocation_at((void *)address);
    if (!allocation || !starting_at(allocation->start, FAKE_DEVICE))
        return leave(CUDA_ERROR_INVALID_VALUE);
    *handle = (CUipcMemHandle){0};
    memcpy(handle->reserved, &allocation->start, sizeof allocation->start);
    return leave(CUDA_SUCCESS);
}

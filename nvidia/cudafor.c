/* What the module cudafor cannot say in Fortran. */
#include "cuda.h"

#include <stdbool.h>
#include <string.h>

/* The start of gfortran's descriptor. For a c_ptr, `base` is the pointer's value. */
struct descriptor {
    void *base;
    size_t offset, element_bytes;
    int version;
    signed char rank, type;
};

size_t acc_rs_unit_of_(const struct descriptor *data)
{
    enum { C_PTR = 10 };
    return data->rank == 0 && data->type == C_PTR ? 1 : data->element_bytes;
}

int acc_rs_cuda_copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                     size_t height, int direction, void *stream)
{
    /* A row of a copy in two dimensions may not be longer than 2 GiB. */
    if (height == 1)
        return cudaMemcpyAsync(to, from, width, direction, stream);
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, direction, stream);
}

/* Sets `count` elements of `unit` bytes to `value`, where CUDA's runtime can only set bytes. */
int acc_rs_cuda_fill(char *to, const char *value, size_t unit, size_t count, void *stream)
{
    if (memcmp(value, value + 1, unit - 1) == 0)
        return cudaMemsetAsync(to, *value, unit * count, stream);
    int status = 0;
    for (size_t byte = 0; byte < unit && status == 0; byte++)
        status = cudaMemset2DAsync(to + byte, unit, value[byte], 1, count, stream);
    return status;
}

/* Gives the name as Fortran has it, with blanks after it. */
int acc_rs_cuda_name_and_memory(char name[256], size_t *memory, int device)
{
    struct {
        char name[256], identifiers[32];
        size_t memory;
        char rest[4096];
    } properties = {0};
    int status = cudaGetDeviceProperties(&properties, device);
    memset(name, ' ', sizeof properties.name);
    memcpy(name, properties.name, strnlen(properties.name, sizeof properties.name));
    *memory = properties.memory;
    return status;
}

/* CUDA 13 gave two functions a location in place of a device, and kept their names. */
struct location {
    int type, device;
};

int prefetch_to_device(const void *, size_t, int, void *) __asm__("cudaMemPrefetchAsync");
int prefetch_to_location(const void *, size_t, struct location, unsigned, void *)
    __asm__("cudaMemPrefetchAsync");
int advise_device(const void *, size_t, int, int) __asm__("cudaMemAdvise");
int advise_location(const void *, size_t, int, struct location) __asm__("cudaMemAdvise");

static bool takes_locations(void)
{
    int version = 0;
    cudaRuntimeGetVersion(&version);
    return version >= 13000;
}

static struct location location_of(int device)
{
    enum { ON_DEVICE = 1, ON_HOST = 2 };
    return device < 0 ? (struct location){ON_HOST, 0} : (struct location){ON_DEVICE, device};
}

int acc_rs_cuda_prefetch(const void *data, size_t bytes, int device, void *stream)
{
    return takes_locations() ? prefetch_to_location(data, bytes, location_of(device), 0, stream)
                             : prefetch_to_device(data, bytes, device, stream);
}

int acc_rs_cuda_advise(const void *data, size_t bytes, int advice, int device)
{
    return takes_locations() ? advise_location(data, bytes, advice, location_of(device))
                             : advise_device(data, bytes, advice, device);
}

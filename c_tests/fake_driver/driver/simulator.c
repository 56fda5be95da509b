/* Runs a module's PTX on the simulator, which crates/fake_kernels makes a C library of. */
#include "simulator.h"

#include <dlfcn.h>
#include <string.h>

#include "allocation.h"
#include "common.h"
#include "heap.h"
#include "module.h"

struct range {
    void *start;
    size_t bytes;
};

static struct {
    void *(*load)(const char *image, void *place(void *, const char *, size_t), void *closure);
    void (*unload)(void *module);
    size_t (*parameter_bytes)(const void *module, const char *kernel, size_t index);
    bool (*run)(void *module, const char *kernel, const unsigned shape[3], const char *parameters,
                const struct range *ranges, size_t range_count);
} library;

/* Only on request, so that other uses of the driver need no second file. */
static CUresult open_library(void)
{
    void *handle = dlopen("libfake_kernels.so", RTLD_NOW);
    if (!handle)
        return violation(CUDA_ERROR_NOT_SUPPORTED, "%s", dlerror());
    library.load = dlsym(handle, "fake_kernels_load");
    library.unload = dlsym(handle, "fake_kernels_unload");
    library.parameter_bytes = dlsym(handle, "fake_kernels_parameter_bytes");
    library.run = dlsym(handle, "fake_kernels_run");
    return CUDA_SUCCESS;
}

/* Objects may each have a private variable of one name. They come in the order of the text. */
static void *place(void *closure, const char *name, size_t bytes)
{
    struct module *module = closure;
    for (size_t i = 0; i < module->variable_count; i++) {
        struct variable *variable = &module->variables[i];
        if (!variable->storage && variable->bytes == bytes && strcmp(variable->name, name) == 0)
            return module_give_storage(variable) == CUDA_SUCCESS ? variable->storage->start : NULL;
    }
    return NULL;
}

CUresult simulator_load(struct module *module, const char *image)
{
    if (!library.load)
        PROPAGATE(open_library());
    module->simulated = library.load(image, place, module);
    return module->simulated ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX;
}

void simulator_unload(struct module *module)
{
    if (module->simulated)
        library.unload(module->simulated);
}

char *simulator_copy_parameters(const struct kernel *kernel, void *const *parameters)
{
    const void *module = kernel->module->simulated;
    char *copy = heap_zeroed(1);
    size_t length = 0, bytes;
    for (size_t i = 0; (bytes = library.parameter_bytes(module, kernel->name, i)); i++) {
        copy = heap_checked(realloc(copy, length + bytes));
        memcpy(copy + length, parameters[i], bytes);
        length += bytes;
    }
    return copy;
}

struct reach {
    const struct context *context;
    struct range *ranges;
    size_t count;
};

static void add_if_visible(struct allocation *allocation, void *closure)
{
    struct reach *reach = closure;
    if (allocation_is_visible(reach->context, allocation)) {
        reach->ranges = heap_grow(reach->ranges, reach->count, sizeof *reach->ranges);
        reach->ranges[reach->count++] = (struct range){allocation->start, allocation->bytes};
    }
}

bool simulator_run(const struct kernel *kernel, const unsigned shape[3], const char *parameters)
{
    struct reach reach = {.context = kernel->module->context};
    allocation_for_each(add_if_visible, &reach);
    bool has_ended = library.run(kernel->module->simulated, kernel->name, shape, parameters,
                                 reach.ranges, reach.count);
    free(reach.ranges);
    return has_ended;
}

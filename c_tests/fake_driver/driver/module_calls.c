/* The driver functions that load and unload modules, and look up what they hold. */
#include <string.h>

#include "allocation.h"
#include "call.h"
#include "context.h"
#include "handle.h"
#include "heap.h"
#include "link.h"
#include "module.h"
#include "ptx.h"
#include "schedule.h"
#include "settings.h"
#include "simulator.h"
#include "twins.h"

static void destroy(void *object)
{
    struct module *module = object;
    simulator_unload(module);
    for (size_t i = 0; i < module->kernel_count; i++) {
        if (module->kernels[i].handle)
            handle_close(module->kernels[i].handle);
        free(module->kernels[i].name);
        free(module->kernels[i].values.places);
    }
    for (size_t i = 0; i < module->variable_count; i++) {
        if (module->variables[i].storage)
            allocation_release(module->variables[i].storage);
        free(module->variables[i].name);
    }
    free(module->kernels);
    free(module->variables);
    free(module);
    statistics.modules.live--;
}

static const struct handle_type module_type = {"module", destroy};

static CUresult load(CUmodule *handle, const char *image)
{
    if (!handle || !image)
        return violation(CUDA_ERROR_INVALID_VALUE, "needs a place for the handle, and an image");
    PROPAGATE(link_compile(image, (struct error_log){0}));

    struct module *module = heap_zeroed(sizeof *module);
    usage_add(&statistics.modules, 1);
    module->context = context_current();
    ptx_read_declarations(image, module);
    module_sort_kernels(module);
    if (!settings.simulator) {
        twins_find(image, module);
    } else if (simulator_load(module, image) != CUDA_SUCCESS) {
        destroy(module);
        return CUDA_ERROR_INVALID_PTX;
    }

    for (size_t i = 0; i < module->variable_count; i++) {
        struct variable *variable = &module->variables[i];
        if (variable->host && module_give_storage(variable) != CUDA_SUCCESS) {
            destroy(module);
            return CUDA_ERROR_OUT_OF_MEMORY;
        }
    }
    *handle = handle_open(&module_type, module, module->context);
    return CUDA_SUCCESS;
}

static CUresult resolve(CUmodule handle, struct module **module)
{
    *module = handle_resolve(&module_type, handle);
    if (!*module)
        return CUDA_ERROR_INVALID_HANDLE;
    if ((*module)->context != context_current())
        return violation(CUDA_ERROR_INVALID_CONTEXT, "the module is of another context");
    return CUDA_SUCCESS;
}

/* libgomp wants this name to exist, and never calls it. */
CUresult cuModuleLoad(CUmodule *handle, const char *path)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(handle && path);
    return leave(CUDA_ERROR_NOT_SUPPORTED);
}

CUresult cuModuleLoadData(CUmodule *handle, const void *image)
{
    ENTER(NEEDS_CONTEXT);
    return leave(load(handle, image));
}

CUresult cuModuleUnload(CUmodule handle)
{
    ENTER(NEEDS_INIT);
    const struct module *module = handle_resolve(&module_type, handle);
    if (!module)
        return leave(CUDA_ERROR_INVALID_HANDLE);
    struct context *owner = module->context;
    schedule_finish_context(owner);
    if (handle_resolve(&module_type, handle))
        handle_close(handle);
    return leave(owner->fault);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule handle, const char *name)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(function && name);
    struct module *module;
    TRY(resolve(handle, &module));
    struct kernel *kernel = module_find_kernel(module, name);
    if (!kernel)
        return leave(CUDA_ERROR_NOT_FOUND);
    if (!kernel->handle)
        kernel->handle = module_open_kernel(kernel);
    *function = kernel->handle;
    return leave(CUDA_SUCCESS);
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *bytes, CUmodule handle,
                              const char *name)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(name);
    struct module *module;
    TRY(resolve(handle, &module));
    struct variable *variable = module_find_variable(module, name);
    if (!variable)
        return leave(CUDA_ERROR_NOT_FOUND);
    TRY(module_give_storage(variable));
    if (address)
        *address = (CUdeviceptr)variable->storage->start;
    if (bytes)
        *bytes = variable->bytes;
    return leave(CUDA_SUCCESS);
}

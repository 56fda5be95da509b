/* Loading and unloading modules, and looking up what they hold. */
#include "module.h"

#include <string.h>

#include "call.h"
#include "context.h"
#include "handle.h"
#include "heap.h"
#include "link.h"
#include "ptx.h"
#include "records.h"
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
static const struct handle_type kernel_type = {"function", NULL};

static int compare_kernels(const void *left, const void *right)
{
    return strcmp(((const struct kernel *)left)->name, ((const struct kernel *)right)->name);
}

struct kernel *module_find_kernel(const struct module *module, const char *name)
{
    struct kernel key = {.name = (char *)name};
    if (module->kernel_count == 0)
        return NULL;
    return bsearch(&key, module->kernels, module->kernel_count, sizeof key, compare_kernels);
}

struct variable *module_find_variable(const struct module *module, const char *name)
{
    for (size_t i = 0; i < module->variable_count; i++)
        if (strcmp(module->variables[i].name, name) == 0)
            return &module->variables[i];
    return NULL;
}

CUresult module_resolve_kernel(CUfunction handle, struct kernel **kernel)
{
    *kernel = handle_resolve(&kernel_type, handle);
    return *kernel ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

/* Only variables that the host can see get storage: those with a twin, and those asked for. */
CUresult module_give_storage(struct variable *variable)
{
    if (variable->storage)
        return CUDA_SUCCESS;
    PROPAGATE(
        allocation_create(FAKE_DEVICE, variable->bytes ? variable->bytes : 1, &variable->storage));
    variable->storage->is_module_variable = true;
    memset(variable->storage->start, 0, variable->bytes);
    if (variable->host && variable->has_initializer && !variable->is_link)
        memcpy(variable->storage->start, variable->host, variable->host_bytes);
    return CUDA_SUCCESS;
}

static CUresult load(CUmodule *handle, const char *image)
{
    if (!handle || !image)
        return violation(CUDA_ERROR_INVALID_VALUE, "needs a place for the handle, and an image");
    PROPAGATE(link_compile(image, (struct error_log){0}));

    struct module *module = heap_zeroed(sizeof *module);
    usage_add(&statistics.modules, 1);
    module->context = context_current();
    ptx_read_declarations(image, module);
    if (module->kernel_count > 0)
        qsort(module->kernels, module->kernel_count, sizeof *module->kernels, compare_kernels);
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
        kernel->handle = handle_open(&kernel_type, kernel, NULL);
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

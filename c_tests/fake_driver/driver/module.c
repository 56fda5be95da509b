/* The kernels and variables of a module. */
#include "module.h"

#include <stdlib.h>
#include <string.h>

#include "allocation.h"
#include "common.h"
#include "handle.h"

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

void module_sort_kernels(struct module *module)
{
    if (module->kernel_count > 0)
        qsort(module->kernels, module->kernel_count, sizeof *module->kernels, compare_kernels);
}

CUfunction module_open_kernel(struct kernel *kernel)
{
    return handle_open(&kernel_type, kernel, NULL);
}

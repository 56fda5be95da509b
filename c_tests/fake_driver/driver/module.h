/* Loaded modules: the kernels and variables that their PTX declares, and their twins on the host.
 */
#ifndef FAKE_MODULE_H
#define FAKE_MODULE_H

#include "allocation.h"

/* An item that is in the kernel's second parameter whenever its slot in the first is null. */
struct value_place {
    size_t slot, offset;
    bool is_behind;
};

/* The second parameter, as the optimiser announces it. All zero for a kernel that has none. */
struct value_layout {
    size_t bytes;
    size_t slots; /* how many addresses the PTX reads */
    struct value_place *places;
    size_t place_count;
};

struct kernel {
    char *name;
    struct module *module;
    CUfunction handle;                 /* null until it is asked for */
    void (*host_function)(void *data); /* null if GCC did not write this kernel */
    struct value_layout values;
};

struct variable {
    char *name;
    size_t bytes;
    bool has_initializer;
    struct allocation *storage;
    char *host; /* null if the host has no twin */
    size_t host_bytes;
    bool is_link; /* `declare link`: the storage holds the address of the mapped data */
};

struct module {
    struct context *context;
    struct kernel *kernels; /* sorted by name */
    size_t kernel_count;
    struct variable *variables;
    size_t variable_count;
    void *simulated; /* null unless its PTX runs on the simulator */
};

void module_sort_kernels(struct module *module);
CUfunction module_open_kernel(struct kernel *kernel);
CUresult module_resolve_kernel(CUfunction handle, struct kernel **kernel);
CUresult module_give_storage(struct variable *variable);
struct kernel *module_find_kernel(const struct module *module, const char *name);
struct variable *module_find_variable(const struct module *module, const char *name);

#endif

/* Runs a module's PTX on the simulator, where FAKE_CUDA_SIMULATOR asks for that. */
#ifndef FAKE_SIMULATOR_H
#define FAKE_SIMULATOR_H

#include "module.h"

/* Also gives each of the module's variables its storage. */
CUresult simulator_load(struct module *module, const char *image);
void simulator_unload(struct module *module);

/* The bytes of a launch's parameters side by side, on the heap. */
char *simulator_copy_parameters(const struct kernel *kernel, void *const *parameters);
/* `shape` has the gangs, the workers and the lanes. Says whether the kernel came to its end. */
bool simulator_run(const struct kernel *kernel, const unsigned shape[3], const char *parameters);

#endif

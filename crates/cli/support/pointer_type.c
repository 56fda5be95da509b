/* From version 15 on, gfortran refers to this description of `type(c_ptr)` where one is passed to a
   `class(*)` argument, as a stream is to our modules, but defines it nowhere. They read only its size. */
#include <stddef.h>

__attribute__((weak)) const struct {
    int hash;
    size_t size;
    void *extends, *default_value, *copy, *finalize, *deallocate;
} ____iso_c_binding_MOD___vtab___iso_c_binding_C_ptr = {.size = sizeof(void *)};

/* Reads the address out of gfortran's descriptor of an assumed-type argument. */
#include <stdio.h>
#include <stdlib.h>

struct descriptor {
    void *base;
    size_t offset, element_bytes;
    int version;
    signed char rank, type;
};

/* For a c_ptr, `base` is now its value and now its address, so only a null one is known. */
void *acc_rs_address_of_(const struct descriptor *data)
{
    enum { C_PTR = 10 };
    if (data->rank == 0 && data->type == C_PTR && data->base) {
        fputs("acc-rs: error: a CUDA routine was given a c_ptr after an array\n"
              "  Give it all its data as arrays, or all as c_ptr with c_loc.\n", stderr);
        exit(EXIT_FAILURE);
    }
    return data->base;
}

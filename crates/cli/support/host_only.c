/* Linked into a program that has no GPU code, so that it runs on the host where there is a GPU. */
#include "openacc.h"

__attribute__((constructor)) void acc_rs_start_on_host(void)
{
    acc_set_device_type(acc_device_host);
}

/* A shared library with GPU code and a global of its own. It is built once for each FACTOR. */
#include "plugin.h"

static int factor = FACTOR;
#pragma acc declare copyin(factor)

void scale_on_device(int *values, int count)
{
#pragma acc parallel loop present(values[0:count])
    for (int i = 0; i < count; i++)
        values[i] = factor * (values[i] - i) + i;
}

static void (*last_call)(void);

void call_from_destructor(void (*function)(void)) { last_call = function; }

__attribute__((destructor)) static void make_last_call(void)
{
    if (last_call)
        last_call();
}

/* The driver functions that work before it has started. */
#include "call.h"
#include "lifetime.h"

enum { DRIVER_VERSION = 13000 };

CUresult cuInit(unsigned flags)
{
    lifetime_run_start_hook();
    ENTER(NEEDS_NOTHING);
    REQUIRE(flags == 0);
    return leave(lifetime_start());
}

CUresult cuDriverGetVersion(int *version)
{
    ENTER(NEEDS_NOTHING);
    REQUIRE(version);
    *version = DRIVER_VERSION;
    return leave(CUDA_SUCCESS);
}

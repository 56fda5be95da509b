/* Enables the traps that acc_rs_traps.h asks for. */
#define _GNU_SOURCE
#include <fenv.h>
#include <string.h>

void acc_rs_trap(const char *exception)
{
    static const struct {
        const char *name;
        int flag;
    } exceptions[] = {{"invalid", FE_INVALID},
                      {"zero", FE_DIVBYZERO},
                      {"overflow", FE_OVERFLOW},
                      {"underflow", FE_UNDERFLOW},
                      {"inexact", FE_INEXACT}};
    for (size_t i = 0; i < sizeof exceptions / sizeof *exceptions; i++)
        if (strcmp(exception, exceptions[i].name) == 0)
            feenableexcept(exceptions[i].flag);
}

/* Makes floating-point exceptions end a C or C++ program. The wrappers include it for -Ktrap.

   It includes nothing, since the program has yet to choose its features, such as _GNU_SOURCE. */
#ifndef ACC_RS_TRAPS_H
#define ACC_RS_TRAPS_H

/* In libacc_rs_nvidia.a. The name is that of gfortran's -ffpe-trap. */
extern void acc_rs_trap(const char *exception) __asm__("acc_rs_trap");

__attribute__((__constructor__)) static void acc_rs_enable_traps(void)
{
#ifdef ACC_RS_TRAP_INVALID
    acc_rs_trap("invalid");
#endif
#ifdef ACC_RS_TRAP_ZERO
    acc_rs_trap("zero");
#endif
#ifdef ACC_RS_TRAP_OVERFLOW
    acc_rs_trap("overflow");
#endif
#ifdef ACC_RS_TRAP_UNDERFLOW
    acc_rs_trap("underflow");
#endif
#ifdef ACC_RS_TRAP_INEXACT
    acc_rs_trap("inexact");
#endif
}

#endif

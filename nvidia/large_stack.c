/* Linked into Fortran that was written for nvfortran, which makes local arrays static. Under
   -fopenacc gfortran puts them on the stack, where the usual 8 MiB would not hold them. */
#include <sys/resource.h>

__attribute__((constructor)) void acc_rs_let_the_stack_grow(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_STACK, &limit);
    }
}

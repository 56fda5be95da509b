/* Linked into programs that were written for NVIDIA's compilers, whose local arrays often need more
   than the usual 8 MiB of stack. nvfortran makes them static, which gfortran does not under -fopenacc. */
#include <sys/resource.h>

__attribute__((constructor)) void acc_rs_let_the_stack_grow(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_STACK, &limit);
    }
}

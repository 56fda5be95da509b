// A mistake that only C++ can make. With MENDED, it has the remedy that its report names.
#include "check.h"

// GCC warns of its own temporaries.
#pragma GCC diagnostic ignored "-Wuninitialized"

__attribute__((noipa)) static void add_up(int count, long &total)
{
#ifdef MENDED
    long sum = total;
#else
    long &sum = total;
#endif
#pragma acc parallel loop gang worker vector reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += i;
    total = sum;
}

CASE(a_reduction_on_a_reference)
{
    long total = 0;
    add_up(100, total);
    CHECK_EQ(total, 4950);
}

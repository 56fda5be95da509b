// A program that replaces `new` and `delete` keeps them.
#include <openacc.h>

#include <cstdlib>
#include <new>

#include "check.h"

static int live;

__attribute__((noinline)) void *operator new(std::size_t bytes)
{
    live++;
    return std::malloc(bytes);
}

__attribute__((noinline)) void operator delete(void *block) noexcept
{
    live--;
    std::free(block);
}

void operator delete(void *block, std::size_t) noexcept { operator delete(block); }

CASE(the_programs_operators_serve_arrays_too)
{
    const int before = live;
    void *volatile block = operator new[](100);
    CHECK(live == before + 1 && acc_deviceptr(block) == block);
    operator delete[](block);
    CHECK_EQ(live, before);
}

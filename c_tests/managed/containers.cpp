// C++'s containers and classes in regions, with no data clause.
#include <openacc.h>

#include <cstdint>
#include <memory>
#include <new>
#include <vector>

#include "check.h"

namespace {

// It is filled before main, and read as the program ends.
struct Lasting {
    std::vector<int> values = std::vector<int>(1000, 1);
    ~Lasting() { CHECK(values[999] > 0); }
} lasting;

struct alignas(512) Wide {
    int value;
};

} // namespace

CASE(vectors_of_vectors_need_no_clause)
{
    std::vector<std::vector<double>> rows;
    for (int i = 0; i < 200; i++)
        rows.emplace_back(i + 1, 1.0);
    const int count = rows.size();
#pragma acc parallel loop
    for (int i = 0; i < count; i++)
        for (double &value : rows[i])
            value += i;
    CHECK_EQ(rows[199][199], 200);
}

CASE(a_static_object_lasts_until_exit)
{
    int *values = lasting.values.data();
#pragma acc parallel loop
    for (int i = 0; i < 1000; i++)
        values[i] = i;
    CHECK_EQ(values[999], 999);
}

CASE(each_new_is_managed)
{
    const std::unique_ptr<int> one(new (std::nothrow) int);
    const std::unique_ptr<int[]> many(new int[1000]);
    for (void *block : {one.get(), many.get()})
        CHECK(acc_deviceptr(block) == block);
#ifdef __cpp_aligned_new
    const std::unique_ptr<Wide[]> wide(new Wide[3]);
    CHECK(acc_deviceptr(wide.get()) == wide.get());
    CHECK_EQ(reinterpret_cast<std::uintptr_t>(wide.get()) % alignof(Wide), 0);
#endif
}

CASE(too_much_still_throws)
{
    volatile std::size_t too_many = SIZE_MAX - 8;
    try {
        CHECK(!operator new(too_many));
    } catch (const std::bad_alloc &) {
        return;
    }
    CHECK(false);
}

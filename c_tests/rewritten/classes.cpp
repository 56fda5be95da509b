// C++'s members, references and templates in regions.
#include <algorithm>
#include <vector>

#include "check.h"

namespace {

constexpr int N = 3000;

template <typename T> class Field {
  public:
    explicit Field(int length) : storage(length, 1), values(storage.data()), size(length) {}

    void to_device()
    {
#pragma acc enter data copyin(this)
#pragma acc enter data copyin(values[0 : size])
    }

    void from_device()
    {
#pragma acc exit data copyout(values[0 : size])
#pragma acc exit data delete (this)
    }

    void scale(T factor)
    {
#pragma acc parallel loop
        for (int i = 0; i < size; i++) values[i] *= factor;
    }

    void add_indexes();

    void sum_up()
    {
#pragma acc parallel loop reduction(+ : total)
        for (int i = 0; i < size; i++) total += values[i];
    }

    std::vector<T> storage;
    T total = 0;

  private:
    T &at(int i) { return values[i]; }

    T *values;
    int size;
};

template <typename T> void Field<T>::add_indexes()
{
#pragma acc parallel loop present(this, values)
    for (int i = 0; i < size; i++) at(i) += i;
}

void smallest(const double *speed, int n, double &step)
{
#pragma acc parallel loop copyin(speed[0 : n]) reduction(min : step)
    for (int i = 0; i < n; i++) step = std::min(step, 1 / speed[i]);
}

} // namespace

CASE(a_member_pointer_needs_no_clause)
{
    Field<double> field(N);
    field.scale(3);
    field.sum_up();
    CHECK_EQ(field.storage[N - 1], 3);
    CHECK_EQ(field.total, 3 * N);
}

CASE(an_object_copies_itself_with_this)
{
    Field<float> field(N);
    field.to_device();
    field.scale(2);
    field.add_indexes();
    CHECK_EQ(field.storage[N - 1], running_on("host") ? N + 1 : 1);
    field.from_device();
    CHECK_EQ(field.storage[N - 1], N + 1);
}

CASE(a_reference_is_reduced)
{
    std::vector<double> speed(N, 2);
    speed[N / 3] = 8;
    double step = 1e30;
    smallest(speed.data(), N, step);
    CHECK_EQ(step, 0.125);
}

CASE(each_thread_runs_a_directive_inside_omp_parallel)
{
    double total = 0;
#pragma omp parallel num_threads(3) reduction(+ : total)
    {
        double own[8], sum = 0;
#pragma acc parallel loop copyout(own) reduction(+ : sum)
        for (int i = 0; i < 8; i++) sum += own[i] = i;
        total += sum + own[7];
    }
    CHECK_EQ(total, 3 * 35);
}

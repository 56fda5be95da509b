// C++'s members, references and templates in regions.
#include <algorithm>
#include <complex>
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

CASE(rows_from_new_need_no_clause)
{
    int **rows = new int *[3];
    for (int i = 0; i < 3; i++) rows[i] = new int[N]();
#pragma acc parallel loop
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < N; j++) rows[i][j] = i + j;
    CHECK_EQ(rows[2][N - 1], N + 1);
    for (int i = 0; i < 3; i++) delete[] rows[i];
    delete[] rows;
}

CASE(a_reference_is_reduced)
{
    std::vector<double> speed(N, 2);
    speed[N / 3] = 8;
    double step = 1e30;
    smallest(speed.data(), N, step);
    CHECK_EQ(step, 0.125);
}

// It is opaque to the analysis, as one of another file would be.
#pragma acc routine seq
int shade(int, int);

CASE(a_call_with_the_indexes_leaves_the_extent_known)
{
    std::vector<int> storage(N);
    int *image = storage.data(), width = N / 10;
#pragma acc parallel loop
    for (int y = 0; y < 10; y++)
        for (int x = 0; x < width; x++) image[y * width + x] = shade(x, y);
    CHECK_EQ(storage[N - 1], 9000 + width - 1);
}

int shade(int x, int y)
{
    asm("");
    return 1000 * y + x;
}

CASE(a_range_based_loop_is_shared_among_threads)
{
    int values[N], total = 0;
    std::fill(values, values + N, 1);
#pragma acc parallel loop copy(values)
    for (auto &value : values) value *= 3;
#pragma acc kernels
    for (const int value : values) {
        if (value != 3) continue;
        total += value;
    }
    CHECK_EQ(total, 3 * N);
}

CASE(a_standard_complex_number_is_reduced)
{
    using Number = std::complex<double>;
    static Number waves[N];
    std::fill(waves, waves + N, Number(1, 2));
    Number sum(1, 1), implied;
    std::complex<float> turn(1, 0), quarter(0, 1);
#pragma acc parallel loop reduction(+ : sum) reduction(* : turn)
    for (int i = 0; i < N - 1; i++) {
        sum = sum + waves[i] * 2.0 - 1.0;
        turn *= quarter;
    }
#pragma acc kernels
    for (int i = 0; i < N; i++) implied -= waves[i];
    CHECK(sum == Number(N, 4 * N - 3));
    CHECK(turn == -quarter);
    CHECK(implied == Number(-N, -2 * N));
}

CASE(a_static_table_may_stand_in_a_region)
{
    int picked[N];
#pragma acc parallel loop copyout(picked)
    for (int i = 0; i < N; i++) {
        static const int table[3] = {5, 7, 11};
        static constexpr int factor = 2;
        picked[i] = factor * table[i % 3];
    }
    CHECK_EQ(picked[0] + picked[1] + picked[N - 1], 46);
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

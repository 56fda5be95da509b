// C++'s objects, lambdas and iterators in regions.
#include <cmath>
#include <cstddef>
#include <string>

#include "check.h"

namespace {

constexpr int N = 40;

// It puts itself on the device.
class Table {
  public:
    Table() : values(new double[N * N]()), width(N)
    {
#pragma acc enter data copyin(this[0 : 1]) copyin(values[0 : N * N])
    }

    Table(const Table &) = delete;

    ~Table()
    {
#pragma acc exit data delete (values[0 : N * N], this[0 : 1])
        delete[] values;
    }

    double &operator()(int i, int j) { return values[j * width + i]; }

    double fetch(int i, int j)
    {
#pragma acc update self(values[0 : N * N])
        return values[j * width + i];
    }

  private:
    static constexpr int rank = 2;
    double *values;
    int width;
};

struct Borrower {
    Table &from, &to;
    double factor;
    int size;

    double scaled(double value) const { return factor * value; }

    void fill()
    {
#pragma acc parallel loop collapse(2) present(from)
        for (int j = 0; j < size; j++)
            for (int i = 0; i < size; i++) from(i, j) = i + j;
    }

    void scale()
    {
#pragma acc parallel loop collapse(2)
        for (int j = 0; j < size; j++)
            for (int i = 0; i < size; i++) this->to(i, j) = scaled(from(i, j));
    }
};

struct Owner {
    Table first, second;
    int size = N, last = 0;
    double total = 0;

    void fill()
    {
#pragma acc parallel loop collapse(2) present(first, second)
        for (int j = 0; j < size; j++)
            for (int i = 0; i < size; i++) second(i, j) = first(i, j) + i;
    }

    void sum_up()
    {
#pragma acc parallel loop reduction(+ : total)
        for (int i = 0; i < size; i++) {
            total += second(i, 0);
            if (i == size - 1) last = i;
        }
    }
};

struct Samples {
    int length;
    double step, *values;
};

void sample(Samples &samples)
{
#pragma acc parallel loop copy(samples.values[0 : samples.length])
    for (int i = 0; i < samples.length; i++) samples.values[i] = i * samples.step;
}

void add_one(const Samples &samples)
{
#pragma acc enter data copyin(samples, samples.values[0 : samples.length])
#pragma acc parallel loop present(samples)
    for (int i = 0; i < samples.length; i++) samples.values[i] += 1;
#pragma acc update self(samples.values[0 : samples.length])
#pragma acc exit data delete (samples.values[0 : samples.length], samples)
}

void double_them(Samples &samples)
{
#pragma acc data copyin(samples) copy(samples.values[0 : samples.length])
    {
#pragma acc kernels
        for (int i = 0; i < samples.length; i++) samples.values[i] *= 2;
    }
}

template <typename Any> void number(Any &samples)
{
#pragma acc parallel loop copyout(samples.values[0 : samples.length])
    for (int i = 0; i < samples.length; i++) samples.values[i] = i;
}

template <typename T> struct Series {
    T *terms, step, first[4];

    void fill()
    {
#pragma acc parallel loop copyout(terms[0 : N])
        for (int i = 0; i < N; i++) terms[i] = i * step;
#pragma acc data copy(first[0 : 4])
#pragma acc parallel loop
        for (int i = 0; i < 4; i++) first[i] = i * step;
    }

    T term(int i) const { return terms[i]; }

    T sum() const
    {
        T total = 0;
#pragma acc data copyin(this[0 : 1], terms[0 : N])
#pragma acc parallel loop reduction(+ : total)
        for (int i = 0; i < N; i++) total += term(i);
        return total;
    }
};

struct Rod {
    static constexpr double rate = 0.5;
    double *heat, start;

    double gain(int i) const { return start + rate * i; }

    void warm()
    {
#pragma acc enter data copyin(this)
#pragma acc kernels copy(heat[0 : N])
        for (int i = 0; i < N; i++) heat[i] += gain(i) + start;
#pragma acc exit data delete (this)
    }
};

struct Labelled {
    std::string label;
    int value;
};

struct Point {
    double x, y;

    double square() const { return x * x + y * y; }
};

// Too long for GCC to inline it unasked.
double series(double x)
{
    double sum = 0;
    for (int k = 0; k < 4; k++) sum += std::floor(std::sqrt(x * x * k * k) + 0.5) + std::fabs(x - k) - std::fabs(k - x);
    return sum;
}

template <typename Body> void tabulate(double *results, Body body)
{
#pragma acc parallel loop copyout(results[0 : N])
    for (int i = 0; i < N; i++) results[i] = body(i);
}

template <typename Body> void pass_on(double *results, const Body &body)
{
    tabulate(results, body);
}

struct Shifted {
    double shift;

    double operator()(int i) const
    {
        double sum = shift;
        for (int k = 0; k < i; k++) sum += series(k) - series(k - 1.0) * (k > 0);
        return sum;
    }
};

} // namespace

CASE(members_that_are_references_are_found)
{
    Table from, to;
    Borrower borrower{from, to, 3, N};
    borrower.fill();
    borrower.scale();
    CHECK_EQ(to.fetch(3, 4), 21);
}

CASE(members_that_are_present_by_themselves_are_found)
{
    Owner owner;
    owner.fill();
    owner.sum_up();
    CHECK_EQ(owner.total, N * (N - 1) / 2);
    CHECK_EQ(owner.last, N - 1);
}

CASE(a_member_is_named_through_a_reference)
{
    double values[N] = {};
    Samples samples{N, 0.5, values};
    sample(samples);
    add_one(samples);
    double_them(samples);
    CHECK_EQ(values[6], 8);
}

CASE(an_array_in_a_structure_is_named_through_a_reference)
{
    Series<double> series{nullptr, 2, {}}, &other = series;
#pragma acc parallel loop copy(other.first[0 : 4])
    for (int i = 0; i < 4; i++) other.first[i] = i * other.step;
    CHECK_EQ(series.first[3], 6);
}

CASE(a_template_names_a_section_of_a_member)
{
    double values[N];
    Samples samples{N, 0.5, values};
    number(samples);
    CHECK_EQ(values[6], 6);
    Series<double> series{values, 2, {}};
    series.fill();
    CHECK_EQ(values[6] + series.first[3], 18);
    CHECK_EQ(series.sum(), N * (N - 1));
}

CASE(a_class_may_have_a_static_member)
{
    double heat[N] = {};
    Rod rod{heat, 1};
    rod.warm();
    CHECK_EQ(heat[4], 4);
    Labelled one{"one", 1}, many[N];
#pragma acc parallel loop
    for (int i = 0; i < N; i++) many[i].value = one.value + i;
    CHECK_EQ(many[4].value, 5);
}

CASE(a_structure_is_named_before_its_member)
{
    double values[N] = {};
    Samples samples{N, 2, values};
#pragma acc parallel loop copyin(samples) copy(samples.values[0 : samples.length])
    for (int i = 0; i < samples.length; i++) samples.values[i] = i * samples.step;
    CHECK_EQ(values[6], 12);
}

CASE(lambdas_and_functors_are_compiled_for_the_device)
{
    double results[N], shift = 0.5;
    tabulate(results, [=](int i) { return series(i) + series(2 * i) + shift; });
    CHECK_EQ(results[5], 90.5);

    auto inner = [shift](int i) -> double { return series(i) - series(-i) + series(1) * shift; };
    pass_on(results, [=](int i) { return inner(i) + inner(i + 1) + i; });
    CHECK_EQ(results[5], 11);

    pass_on(results, Shifted{shift});
    CHECK_EQ(results[5], 24.5);

    auto local = [=](int i) noexcept { return series(i) * series(shift * 2) + series(0); };
#pragma acc parallel loop
    for (int i = 0; i < N; i++) results[i] = local(i) + local(0);
    CHECK_EQ(results[5], 180);
}

CASE(a_method_reads_its_object)
{
    Point points[N];
    double squares[N];
    for (int i = 0; i < N; i++) points[i] = {0, 1};
#pragma acc kernels
    {
        for (int i = 1; i < N; i++) points[i].x = std::sqrt(points[i - 1].square());
        for (int i = 0; i < N; i++) squares[i] = points[i].square();
    }
    CHECK_EQ(std::round(squares[N - 1]), N);
}

CASE(a_loop_may_end_by_inequality)
{
    int counts[N][N] = {}, row;
#pragma acc parallel loop collapse(2)
    for (row = 0; row != N; ++row)
        for (std::size_t i = N - 1; i != std::size_t(-1); i--) counts[row][i] += row + i;
    CHECK_EQ(counts[N - 1][0] + counts[0][N - 1], 2 * (N - 1));

    int *start = counts[0], sum = 0;
#pragma acc parallel loop copyin(start[0 : N]) reduction(+ : sum)
    for (const int *at = start; at != start + N; at += 2) sum += *at;
    CHECK_EQ(sum, N / 2 * (N / 2 - 1));
}

/* Compares reductions of every type, operator and shape with the host's results.
   With --time it also prints what a launch of 1 Mi elements takes, in microseconds.
   --no-locks-in-long-vectors leaves out the shapes in which GCC's unchanged code hangs. */
#include "check.h"
#include "matrix.h"

#include <openacc.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The simulator has far fewer threads to keep busy. */
#define ELEMENTS (is_simulated() ? 1 << 13 : 1 << 20)
enum { TIMED_LAUNCHES = 5 };

/* Without the optimiser every thread of a shape may queue for one lock, so few gangs are checked. */
enum { CHECKED_GANGS = 37, TIMED_GANGS = 1056 };

static const char *const shape_names[SHAPE_COUNT] = {"gangs", "workers", "long vectors",
                                                     "workers and long vectors"};

struct results {
    alignas(MAX_SIZE) char values[MAX_OPERATORS * MAX_SIZE];
};

/* A type with its data on the device. */
struct problem {
    const struct type *type;
    void *data;
    struct results first, expected;
};

static bool timing, avoids_hangs;
static int checked, wrong;
static double worst;
static char worst_name[32];

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static void compare(const struct problem *problem, const struct results *found, int index,
                    const char *shape)
{
    const struct type *type = problem->type;
    checked++;
    if (!type->agree(found, &problem->expected, index) && ++wrong <= 20)
        printf("\nwrong: %s of %s over %s\n", type->operators[index], type->name, shape);
}

static void run_single(const struct problem *problem, int index)
{
    const struct type *type = problem->type;
    double start = 0;
    for (int launch = 0; launch <= (timing ? TIMED_LAUNCHES : 0); launch++) {
        struct results found = problem->first;
        type->single[index](problem->data, ELEMENTS, &found);
        compare(problem, &found, index, "the default geometry");
        start = launch == 0 ? microseconds() : start;
    }
    if (!timing)
        return;
    double each = (microseconds() - start) / TIMED_LAUNCHES;
    printf(" %s %.0f", type->operators[index], each);
    if (each > worst) {
        worst = each;
        snprintf(worst_name, sizeof worst_name, "%s of %s", type->operators[index], type->name);
    }
}

static void run_together(const struct problem *problem, enum shape shape, int gangs)
{
    struct results found = problem->first;
    problem->type->together[shape](problem->data, ELEMENTS, &found, gangs);
    for (int index = 0; index < problem->type->operator_count; index++)
        compare(problem, &found, index, shape_names[shape]);
}

/* GCC updates these sizes under a lock, and the lane that wins it waits for the lanes that spin. */
static bool lanes_share_a_lock(const struct type *type, enum shape shape)
{
    return type->size != 4 && type->size != 8 && shape >= LONG_VECTORS;
}

static void run_type(const struct type *type)
{
    size_t bytes = type->size * type->operator_count * ELEMENTS;
    struct problem problem = {.type = type, .data = malloc(bytes)};
    CHECK(problem.data != NULL);
    type->fill(problem.data, ELEMENTS, &problem.first);
    problem.expected = problem.first;
    type->on_host(problem.data, ELEMENTS, &problem.expected);
    acc_copyin(problem.data, bytes);

    printf("%s", type->name);
    for (int index = 0; index < type->operator_count; index++)
        run_single(&problem, index);
    printf("%s", timing ? "; all at once, by shape:" : " ");
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        if (avoids_hangs && lanes_share_a_lock(type, shape))
            continue;
        run_together(&problem, shape, CHECKED_GANGS);
        if (timing) {
            double start = microseconds();
            run_together(&problem, shape, TIMED_GANGS);
            printf(" %.0f%s", microseconds() - start, shape + 1 == SHAPE_COUNT ? "\n" : "");
        }
    }

    acc_delete(problem.data, bytes);
    free(problem.data);
}

int main(int argc, char **argv)
{
    timing = argc == 2 && strcmp(argv[1], "--time") == 0;
    avoids_hangs = argc == 2 && strcmp(argv[1], "--no-locks-in-long-vectors") == 0;
    if (argc > 1 && !timing && !avoids_hangs) {
        fprintf(stderr, "usage: %s [--time | --no-locks-in-long-vectors]\n", argv[0]);
        return 2;
    }
    setvbuf(stdout, NULL, _IONBF, 0);
    check_placement();
    for (const struct type *const *type = types; *type; type++)
        run_type(*type);
    if (timing)
        printf("worst: %.0f us for %s", worst, worst_name);
    printf("\n%d of %d results are wrong\n", wrong, checked);
    check_special_values();
    check_atomic_constructs();
    check_concurrent_launches();
    return wrong != 0;
}

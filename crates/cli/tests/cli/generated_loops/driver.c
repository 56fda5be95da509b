/* Runs each nest with and without its directives, on several inputs, and compares all that they leave.
   With the argument `gpu`, it first demands that regions run on one. */

#include <openacc.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "state.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef void nest(struct state *);

#define NEST(number) nest serial_##number, directed_##number;
#include "nests.h"
#undef NEST

static const struct {
    nest *serial, *directed;
} nests[] = {
#define NEST(number) {serial_##number, directed_##number},
#include "nests.h"
};

/* n, m, s, d, u and shift: on both sides of each test that chooses a version at run time. */
static const int inputs[][6] = {
    {34, 33, 35, 0, 1, LENGTH}, {33, 34, 34, 1, 2, 0}, {21, 9, 8, -1, 3, 1},   {7, 22, 7, 2, 1, -1},
    {12, 12, -12, -2, 2, 12},   {9, 5, 0, 3, 1, 8},    {5, 6, 1, 0, 2, 30},    {2, 2, -1, 1, 1, 2},
    {1, 19, 2, 0, 3, LENGTH},   {19, 1, 1, 0, 1, 0},   {0, 7, 3, 1, 2, LENGTH}, {8, 0, 9, 2, 1, LENGTH},
    {-2, -2, 5, 0, 1, LENGTH},
};

static struct state start, expected, found;

static void fill_start(void) {
    unsigned long random = 1;
    for (size_t at = offsetof(struct state, a); at < sizeof start; at += sizeof(long)) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        long value = (long)(random >> 44) - (1 << 19);
        memcpy((char *)&start + at, &value, sizeof value);
    }
}

static int is_right(size_t number) {
    for (size_t input = 0; input < COUNT(inputs); input++) {
        memcpy(&start, inputs[input], sizeof inputs[input]);
        expected = found = start;
        nests[number].serial(&expected);
        nests[number].directed(&found);
        if (memcmp(&expected, &found, sizeof found) != 0) {
            int in_results = memcmp(expected.results, found.results, sizeof found.results);
            printf("wrong %s with n=%d m=%d s=%d d=%d u=%d shift=%d\n", in_results ? "scalars" : "arrays",
                   start.n, start.m, start.s, start.d, start.u, start.shift);
            return 0;
        }
    }
    puts("right");
    return 1;
}

static int runs_on_gpu(void) {
    int answer = 0;
#pragma acc parallel copyout(answer)
    answer = acc_on_device(acc_device_nvidia);
    return answer;
}

int main(int count, char **arguments) {
    if (count > 1 && strcmp(arguments[1], "gpu") == 0 && !runs_on_gpu()) {
        fputs("regions do not run on a GPU\n", stderr);
        return 2;
    }
    fill_start();
    size_t right = 0;
    for (size_t number = 0; number < COUNT(nests); number++) {
        printf("nest %zu: ", number);
        fflush(stdout);
        right += is_right(number);
    }
    return right != COUNT(nests);
}

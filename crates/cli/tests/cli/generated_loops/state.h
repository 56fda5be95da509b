/* All that a nest reads and writes, and the functions that it may call. state.inc is the same in Fortran. */

enum { HALF = 4096, LENGTH = 2 * HALF + 1, POOL = 4 * HALF + 3, EDGE = 8, SIDE = 56 };

struct cell {
    long x, y;
};

struct state {
    int n, m, s, d, u, shift;
    long a[LENGTH], b[LENGTH], g[SIDE][SIDE], h[SIDE][SIDE];
    struct cell cells[LENGTH];
    long pool[POOL], results[16];
};

static inline long mix(long one, long other) { return 7 * one - other; }
static inline long peek(const long *array, int at) { return array[HALF + at + 1]; }
static inline void add_to(long *target, long value) { *target = 3 * *target + value; }

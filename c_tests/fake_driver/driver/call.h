/* What every driver call goes through: the lock, the counts, the checks and the injected failures.
 */
#ifndef FAKE_CALL_H
#define FAKE_CALL_H

#include "common.h"

/* What must hold before a call may start. Each includes those before it. */
enum need { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT };

struct call_counter {
    const char *function;
    uint64_t calls;
    struct call_counter *next;
};

/* A driver function starts with ENTER, and returns through TRY or `leave`. */
#define ENTER(need)                                           \
    static struct call_counter counter = {__func__, 0, NULL}; \
    TRY(enter(&counter, need))

#define TRY(step)                        \
    do {                                 \
        CUresult step_result = (step);   \
        if (step_result != CUDA_SUCCESS) \
            return leave(step_result);   \
    } while (0)

#define REQUIRE(condition) \
    TRY((condition) ? CUDA_SUCCESS : violation(CUDA_ERROR_INVALID_VALUE, "needs %s", #condition))

CUresult enter(struct call_counter *counter, enum need need);
CUresult leave(CUresult result);

bool call_is_inside(void);
uint64_t call_count(const char *function);

#endif

/* Contexts, and each thread's stack of them. */
#ifndef FAKE_CONTEXT_H
#define FAKE_CONTEXT_H

#include "schedule.h"

enum { LIMIT_COUNT = CU_LIMIT_MALLOC_HEAP_SIZE + 1 };

/* Never freed: threads may still have a destroyed context current. */
struct context {
    CUcontext handle;
    int device;
    bool is_primary, is_alive;
    int retains;
    unsigned long long id; /* a primary context keeps its handle over a reset, but not its id */
    CUresult fault;        /* what a failed kernel left, for every later call */
    size_t limits[LIMIT_COUNT];
    bool has_launched;
    uint64_t peers;               /* a bit for each device whose memory its kernels may use */
    struct stream default_stream; /* also the head of the list of its streams */
    struct stream follower;       /* in no list: it waits for all streams, for cuCtxRecordEvent */
    struct context *next;
};

/* Null if this thread has none. */
struct context *context_current(void);
/* Whether work can be given to it. */
CUresult context_check(const struct context *context);
CUresult context_resolve(CUcontext handle, struct context **context);
int context_primary_retains(int device);
/* Runs the queued work of every context. */
void context_finish_all(void);

#endif

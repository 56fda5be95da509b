/* Contexts, and each thread's stack of them. */
#ifndef FAKE_CONTEXT_H
#define FAKE_CONTEXT_H

#include "fake_driver.h"

struct graph;
struct operation;

/* Never freed, and its counts never go back, so a mark stays good after the stream is destroyed. */
struct stream {
    CUstream handle; /* null for a default stream, and for a destroyed one */
    struct context *context;
    unsigned flags;
    struct operation *first, *last;
    uint64_t submitted, completed;
    uint64_t default_awaited;    /* how much of the default stream's work it follows */
    uint64_t awaited_by_default; /* how much of its work the default stream follows */
    unsigned polls;
    bool is_running;
    struct graph *capture; /* which takes its work in the place of the device, or null */
    struct stream *next;
};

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
CUresult context_check_alive(const struct context *context);

/* A new context, which is not alive yet. */
struct context *context_create(int device, bool is_primary);
/* The head of the list of all contexts. */
struct context *context_first(void);
/* Null until it has been created. */
struct context *context_primary(int device);
int context_primary_retains(int device);

CUresult context_push(struct context *context);
/* Does nothing if this thread has no context. */
void context_pop(void);

#endif

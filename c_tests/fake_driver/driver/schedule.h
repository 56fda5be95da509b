/* Queued work, which runs as late as CUDA's rules allow so that a missing dependency shows. */
#ifndef FAKE_SCHEDULE_H
#define FAKE_SCHEDULE_H

#include "context.h"

/* A point in a stream: reached when that many of its operations are done. */
struct mark {
    struct stream *stream;
    uint64_t position;
};

/* What an operation does. It gets a copy of its payload, and the context's fault if there is one.
 */
typedef void operation_body(void *payload, CUresult fault);

enum { PAYLOAD_BYTES = 112 };

/* The operations of a capture, in an order that respects its dependencies. Never freed. */
struct graph {
    struct operation *first, *last;
    bool is_open;
};

struct mark schedule_submit(struct stream *stream, operation_body *body, const void *payload,
                            size_t payload_bytes);
void schedule_launch(struct stream *stream, const struct graph *graph);
/* Whether the operation that is starting to run belongs to a graph, and so must keep its payload. */
bool schedule_is_replay(void);
void schedule_wait(struct stream *stream, struct mark mark);

/* The point that synchronising the stream must reach. */
struct mark schedule_end_of(struct stream *stream);
bool schedule_is_reached(struct mark mark);
/* Says no at first, then makes progress each time that it is asked. */
bool schedule_poll(struct mark mark);

/* On all streams, since the driver was loaded. */
uint64_t schedule_operations_run(void);

/* These let other threads into the driver while they work. */
void schedule_reach(struct mark mark);
void schedule_finish_context(struct context *context);
void schedule_finish_all(void);

#endif

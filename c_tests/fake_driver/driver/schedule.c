/* Each stream is a list of operations. Every dependency, the default stream's implicit ones too, is
   an operation that waits for a mark in another stream. */
#include "schedule.h"

#include <assert.h>
#include <stdalign.h>
#include <string.h>

#include "common.h"
#include "context.h"
#include "heap.h"
#include "settings.h"

enum { STREAM_BACKLOG = 4096, TOTAL_BACKLOG = 1 << 17, IDLE_POLLS = 3 };

struct operation {
    struct operation *next;
    struct mark after;
    operation_body *body;
    bool is_replay;
    alignas(max_align_t) char payload[PAYLOAD_BYTES];
};

static struct operation *spare_operations;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static uint64_t operations_queued, operations_run;
static _Thread_local bool is_replay;

bool schedule_is_replay(void)
{
    return is_replay;
}

uint64_t schedule_operations_run(void)
{
    return operations_run;
}

bool schedule_is_reached(struct mark mark)
{
    return !mark.stream || mark.stream->completed >= mark.position;
}

static struct mark last_of(struct stream *stream)
{
    return (struct mark){stream, stream->submitted};
}

static void run_first(struct stream *stream)
{
    struct operation *operation = stream->first;
    stream->is_running = true;
    is_replay = operation->is_replay;
    if (operation->body)
        operation->body(operation->payload, stream->context->fault);
    stream->is_running = false;

    stream->first = operation->next;
    if (++stream->completed == stream->submitted)
        stream->polls = 0;
    operations_run++;
    operation->next = spare_operations;
    spare_operations = operation;
    pthread_cond_broadcast(&progress);
}

void schedule_reach(struct mark mark)
{
    while (!schedule_is_reached(mark)) {
        if (mark.stream->is_running)
            pthread_cond_wait(&progress, &driver_lock);
        else if (schedule_is_reached(mark.stream->first->after))
            run_first(mark.stream);
        else
            schedule_reach(mark.stream->first->after);
    }
}

static struct operation *append(struct stream *stream, struct mark after, operation_body *body)
{
    struct operation *operation = spare_operations;
    if (operation)
        spare_operations = operation->next;
    else
        operation = heap_zeroed(sizeof *operation);
    operation->next = NULL;
    operation->after = after;
    operation->body = body;
    operation->is_replay = false;

    *(stream->first ? &stream->last->next : &stream->first) = operation;
    stream->last = operation;
    stream->submitted++;
    operations_queued++;
    return operation;
}

/* Makes `stream` follow the work in `other`, of which it already follows `*awaited` operations. */
static void follow(struct stream *stream, struct stream *other, uint64_t *awaited)
{
    if (other->submitted > *awaited && !schedule_is_reached(last_of(other)))
        append(stream, last_of(other), NULL);
    *awaited = other->submitted;
}

static bool is_blocking(const struct stream *stream)
{
    return !(stream->flags & CU_STREAM_NON_BLOCKING);
}

static void order_with_default_stream(struct stream *stream)
{
    struct stream *default_stream = &stream->context->default_stream;
    if (stream != default_stream) {
        if (is_blocking(stream))
            follow(stream, default_stream, &stream->default_awaited);
        return;
    }
    for (struct stream *other = default_stream->next; other; other = other->next)
        if (is_blocking(other))
            follow(default_stream, other, &other->awaited_by_default);
}

/* A real driver also blocks the caller when its queues are full. */
static void limit_backlog(struct stream *stream)
{
    uint64_t backlog = settings.eager ? 0 : STREAM_BACKLOG;
    if (stream->submitted > backlog)
        schedule_reach((struct mark){stream, stream->submitted - backlog});
    if (operations_queued - operations_run > TOTAL_BACKLOG)
        schedule_finish_all();
}

struct mark schedule_submit(struct stream *stream, operation_body *body, const void *payload,
                            size_t payload_bytes)
{
    assert(payload_bytes <= PAYLOAD_BYTES);
    struct graph *graph = stream->capture;
    if (graph) {
        struct operation *operation = heap_zeroed(sizeof *operation);
        operation->body = body;
        memcpy(operation->payload, payload, payload_bytes);
        *(graph->first ? &graph->last->next : &graph->first) = operation;
        graph->last = operation;
        return (struct mark){0};
    }
    order_with_default_stream(stream);
    memcpy(append(stream, (struct mark){0}, body)->payload, payload, payload_bytes);
    struct mark done = last_of(stream);
    limit_backlog(stream);
    return done;
}

void schedule_launch(struct stream *stream, const struct graph *graph)
{
    order_with_default_stream(stream);
    for (const struct operation *node = graph->first; node; node = node->next) {
        struct operation *operation = append(stream, (struct mark){0}, node->body);
        memcpy(operation->payload, node->payload, PAYLOAD_BYTES);
        operation->is_replay = true;
    }
    limit_backlog(stream);
}

void schedule_wait(struct stream *stream, struct mark mark)
{
    order_with_default_stream(stream);
    append(stream, mark, NULL);
    limit_backlog(stream);
}

struct mark schedule_end_of(struct stream *stream)
{
    if (stream == &stream->context->default_stream)
        order_with_default_stream(stream);
    return last_of(stream);
}

bool schedule_poll(struct mark mark)
{
    if (!schedule_is_reached(mark) && ++mark.stream->polls > IDLE_POLLS && !mark.stream->is_running)
        schedule_reach((struct mark){mark.stream, mark.stream->completed + 1});
    return schedule_is_reached(mark);
}

void schedule_finish_context(struct context *context)
{
    /* The newest stream comes first: the order least like the one in which programs submit. */
    for (struct stream *stream = context->default_stream.next; stream; stream = stream->next)
        schedule_reach(last_of(stream));
    schedule_reach(last_of(&context->default_stream));
}

void schedule_finish_all(void)
{
    for (struct context *context = context_first(); context; context = context->next)
        schedule_finish_context(context);
}

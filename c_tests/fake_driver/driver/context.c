/* Contexts, and each thread's stack of them. */
#include "context.h"

#include "common.h"
#include "handle.h"
#include "heap.h"

enum { STACK_DEPTH = 32 };

static const struct handle_type context_type = {"context", NULL};
static struct context *contexts, *primaries[FAKE_MAX_DEVICES];
static _Thread_local struct context *stack[STACK_DEPTH];
static _Thread_local int stack_height;

struct context *context_create(int device, bool is_primary)
{
    struct context *context = heap_zeroed(sizeof *context);
    context->handle = handle_open(&context_type, context, NULL);
    context->device = device;
    context->is_primary = is_primary;
    context->default_stream.context = context;
    context->follower = (struct stream){.context = context, .flags = CU_STREAM_NON_BLOCKING};
    if (is_primary)
        primaries[device] = context;
    context->next = contexts;
    return contexts = context;
}

CUresult context_push(struct context *context)
{
    if (stack_height == STACK_DEPTH)
        return violation(CUDA_ERROR_INVALID_VALUE, "%d contexts pushed and not popped",
                         STACK_DEPTH);
    stack[stack_height++] = context;
    return CUDA_SUCCESS;
}

CUresult context_check_alive(const struct context *context)
{
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    return context->is_alive ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

struct context *context_current(void)
{
    return stack_height ? stack[stack_height - 1] : NULL;
}

CUresult context_check(const struct context *context)
{
    if (!context)
        return violation(CUDA_ERROR_INVALID_CONTEXT, "no context is current");
    PROPAGATE(context_check_alive(context));
    return context->fault;
}

CUresult context_resolve(CUcontext handle, struct context **context)
{
    *context = handle_resolve(&context_type, handle);
    return *context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

int context_primary_retains(int device)
{
    return primaries[device] ? primaries[device]->retains : 0;
}

struct context *context_first(void)
{
    return contexts;
}

struct context *context_primary(int device)
{
    return primaries[device];
}

void context_pop(void)
{
    stack_height -= stack_height > 0;
}

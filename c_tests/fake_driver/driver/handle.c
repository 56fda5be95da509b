/* A handle is a slot's index in its low half and the slot's generation in its high half. */
#include "handle.h"

#include <stdlib.h>

#include "common.h"
#include "heap.h"

struct slot {
    const struct handle_type *type; /* null while the slot is free */
    void *object;
    const struct context *owner;
    uint32_t generation, next_free;
};

enum { NO_SLOT = UINT32_MAX };

static struct slot *slots;
static uint32_t slot_count, first_free = NO_SLOT;

static void *handle_of(uint32_t index)
{
    return (void *)((uintptr_t)slots[index].generation << 32 | index);
}

static uint32_t index_of(const void *handle)
{
    return (uint32_t)(uintptr_t)handle;
}

void *handle_open(const struct handle_type *type, void *object, const struct context *owner)
{
    uint32_t index = first_free;
    if (index == NO_SLOT) {
        slots = heap_grow(slots, slot_count, sizeof *slots);
        index = slot_count++;
        slots[index].generation = 0;
    } else {
        first_free = slots[index].next_free;
    }
    slots[index] = (struct slot){type, object, owner, slots[index].generation + 1, NO_SLOT};
    return handle_of(index);
}

void handle_close(const void *handle)
{
    uint32_t index = index_of(handle);
    struct slot closed = slots[index];
    slots[index].type = NULL;
    slots[index].next_free = first_free;
    first_free = index;
    if (closed.type->destroy)
        closed.type->destroy(closed.object);
}

void handle_close_all(const struct context *owner)
{
    for (uint32_t index = 0; index < slot_count; index++)
        if (slots[index].type && slots[index].owner == owner)
            handle_close(handle_of(index));
}

void *handle_peek(const struct handle_type *type, const void *handle)
{
    uint32_t index = index_of(handle);
    bool is_live = index < slot_count && slots[index].type == type && handle_of(index) == handle;
    return is_live ? slots[index].object : NULL;
}

void *handle_resolve(const struct handle_type *type, const void *handle)
{
    void *object = handle_peek(type, handle);
    if (!object)
        violation(CUDA_ERROR_INVALID_HANDLE, "%p is not a live %s", handle, type->name);
    return object;
}

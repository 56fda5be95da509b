/* Every range of memory that the driver knows, and the heap blocks behind them. */
#include "allocation.h"

#include <search.h>
#include <string.h>

#include "common.h"
#include "context.h"
#include "heap.h"
#include "settings.h"

enum {
    /* Poison on each side of a block. It is also the alignment that CUDA promises. */
    GUARD_BYTES = 256,
    /* Only this much of a block is poisoned, so that huge ones cost no real memory. */
    POISONED_BYTES = 64 << 20,
    QUARANTINE_BLOCKS = 16,
    LARGEST_QUARANTINED = 4 << 20,
};

static void *tree;

/* Ranges that overlap compare equal, so a search finds the one that holds an address. */
static int compare(const void *left_item, const void *right_item)
{
    const struct allocation *left = left_item, *right = right_item;
    if ((uintptr_t)left->start < (uintptr_t)right->start)
        return (uintptr_t)right->start - (uintptr_t)left->start < left->bytes ? 0 : -1;
    return (uintptr_t)left->start - (uintptr_t)right->start < right->bytes ? 0 : 1;
}

static struct allocation *overlapping(const void *start, size_t bytes)
{
    struct allocation key = {.start = (char *)start, .bytes = bytes};
    struct allocation **node = tfind(&key, &tree, compare);
    return node ? *node : NULL;
}

static bool is_host(enum fake_memory memory)
{
    return memory == FAKE_PINNED || memory == FAKE_REGISTERED;
}

static struct fake_usage *usage_of(enum fake_memory memory, const struct context *context)
{
    return is_host(memory) ? &statistics.pinned_bytes : &statistics.device_bytes[context->device];
}

static bool fits(enum fake_memory memory, size_t bytes)
{
    size_t limit = is_host(memory) ? settings.pinned_limit : settings.device_bytes;
    return bytes <= limit - usage_of(memory, context_current())->live;
}

static struct allocation *insert(enum fake_memory memory, char *start, size_t bytes)
{
    struct allocation *allocation = heap_zeroed(sizeof *allocation);
    *allocation = (struct allocation){start, bytes, memory, context_current(), false};
    heap_checked(tsearch(allocation, &tree, compare));
    usage_add(usage_of(memory, allocation->context), bytes);
    statistics.allocations++;
    return allocation;
}

static void poison(char *start, size_t bytes)
{
    memset(start, FAKE_POISON, bytes < POISONED_BYTES ? bytes : POISONED_BYTES);
}

static bool is_poison(const char *start, size_t bytes)
{
    return (unsigned char)*start == FAKE_POISON && memcmp(start, start + 1, bytes - 1) == 0;
}

CUresult allocation_create(enum fake_memory memory, size_t bytes, struct allocation **allocation)
{
    void *block;
    if (!fits(memory, bytes) || posix_memalign(&block, GUARD_BYTES, bytes + 2 * GUARD_BYTES) != 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    char *start = (char *)block + GUARD_BYTES;
    poison(block, GUARD_BYTES);
    poison(start, bytes);
    poison(start + bytes, GUARD_BYTES);
    *allocation = insert(memory, start, bytes);
    return CUDA_SUCCESS;
}

CUresult allocation_register(void *start, size_t bytes)
{
    if (overlapping(start, bytes))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    if (!fits(FAKE_REGISTERED, bytes))
        return CUDA_ERROR_OUT_OF_MEMORY;
    insert(FAKE_REGISTERED, start, bytes);
    return CUDA_SUCCESS;
}

/* Keeps a freed block poisoned for a while, so that a late read or write shows. */
static void quarantine(char *start, size_t bytes)
{
    static struct {
        char *block;
        size_t bytes;
    } blocks[QUARANTINE_BLOCKS];
    static size_t oldest;

    if (blocks[oldest].block &&
        !is_poison(blocks[oldest].block + GUARD_BYTES, blocks[oldest].bytes))
        violation(CUDA_ERROR_ILLEGAL_ADDRESS, "memory was written after it was freed");
    free(blocks[oldest].block);
    poison(start, bytes);
    blocks[oldest].block = start - GUARD_BYTES;
    blocks[oldest].bytes = bytes;
    oldest = (oldest + 1) % QUARANTINE_BLOCKS;
}

static void free_block(char *start, size_t bytes)
{
    if (!is_poison(start - GUARD_BYTES, GUARD_BYTES) || !is_poison(start + bytes, GUARD_BYTES))
        violation(CUDA_ERROR_ILLEGAL_ADDRESS, "memory just outside %p was written", (void *)start);
    if (bytes <= LARGEST_QUARANTINED)
        quarantine(start, bytes);
    else
        free(start - GUARD_BYTES);
}

void allocation_release(struct allocation *allocation)
{
    tdelete(allocation, &tree, compare);
    usage_of(allocation->memory, allocation->context)->live -= allocation->bytes;
    if (allocation->memory != FAKE_REGISTERED)
        free_block(allocation->start, allocation->bytes);
    free(allocation);
}

struct walk {
    void (*action)(struct allocation *, void *);
    void *closure;
};

static void step(const void *node, VISIT visit, void *closure)
{
    const struct walk *walk = closure;
    if (visit == postorder || visit == leaf)
        walk->action(*(struct allocation *const *)node, walk->closure);
}

void allocation_for_each(void action(struct allocation *, void *), void *closure)
{
    twalk_r(tree, step, &(struct walk){action, closure});
}

struct owned {
    const struct context *context;
    struct allocation **items;
    size_t count;
};

static void collect(struct allocation *allocation, void *closure)
{
    struct owned *owned = closure;
    if (allocation->context == owned->context) {
        owned->items = heap_grow(owned->items, owned->count, sizeof *owned->items);
        owned->items[owned->count++] = allocation;
    }
}

void allocation_release_all(const struct context *context)
{
    struct owned owned = {.context = context};
    allocation_for_each(collect, &owned);
    for (size_t i = 0; i < owned.count; i++)
        allocation_release(owned.items[i]);
    free(owned.items);
}

struct allocation *allocation_at(const void *address)
{
    return overlapping(address, 1);
}

struct fake_pointer allocation_describe(const void *address)
{
    const struct allocation *allocation = allocation_at(address);
    if (!allocation)
        return (struct fake_pointer){address, FAKE_PAGEABLE, -1};
    return (struct fake_pointer){address, allocation->memory, allocation->context->device};
}

bool allocation_is_host(const struct allocation *allocation)
{
    return !allocation || is_host(allocation->memory);
}

size_t allocation_bytes_from(const struct allocation *allocation, const void *address)
{
    return allocation->bytes - (size_t)((const char *)address - allocation->start);
}

CUresult allocation_check_bounds(const struct allocation *allocation, const void *address,
                                 size_t bytes)
{
    if (!allocation)
        return violation(CUDA_ERROR_INVALID_VALUE, "%p is not memory that a GPU can reach",
                         address);
    if (bytes > allocation_bytes_from(allocation, address))
        return violation(CUDA_ERROR_INVALID_VALUE, "%zu bytes at %p run past the allocation's end",
                         bytes, address);
    return CUDA_SUCCESS;
}

bool allocation_is_visible(const struct context *context, const struct allocation *allocation)
{
    const struct context *owner = allocation->context;
    return allocation->memory != FAKE_DEVICE || owner == context ||
           context->peers >> owner->device & 1;
}

CUresult allocation_check_visible(const struct context *context, const void *address, size_t bytes)
{
    const struct allocation *allocation = allocation_at(address);
    PROPAGATE(allocation_check_bounds(allocation, address, bytes));
    const struct context *owner = allocation->context;
    if (!allocation_is_visible(context, allocation))
        return violation(CUDA_ERROR_INVALID_VALUE, "%p is of another context, on device %d, not %d",
                         address, owner->device, context->device);
    return CUDA_SUCCESS;
}

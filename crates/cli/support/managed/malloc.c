/* Gives a program managed memory from malloc and its kin, under the linker's --wrap.

   Only the program's own allocations are redirected: MPI, the driver and other libraries keep the
   host's heap. But any of them may free or grow the program's blocks, so the functions that take a
   block are replaced for the whole process. */
#define _GNU_SOURCE
#include "heap.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_memalign(size_t alignment, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);

WRAPPER void *__wrap_malloc(size_t bytes)
{
    void *block = ACC_RS_managed_allocate(bytes, 1);
    return block ? block : __real_malloc(bytes);
}

WRAPPER void *__wrap_calloc(size_t count, size_t size)
{
    size_t bytes;
    void *block = __builtin_mul_overflow(count, size, &bytes) ? NULL : ACC_RS_managed_allocate(bytes, 1);
    return block ? memset(block, 0, bytes) : __real_calloc(count, size);
}

WRAPPER void *__wrap_memalign(size_t alignment, size_t bytes)
{
    void *block = ACC_RS_managed_allocate(bytes, alignment);
    return block ? block : __real_memalign(alignment, bytes);
}

WRAPPER void *__wrap_aligned_alloc(size_t alignment, size_t bytes)
{
    void *block = ACC_RS_managed_allocate(bytes, alignment);
    return block ? block : __real_aligned_alloc(alignment, bytes);
}

WRAPPER int __wrap_posix_memalign(void **result, size_t alignment, size_t bytes)
{
    void *block = alignment >= sizeof(void *) ? ACC_RS_managed_allocate(bytes, alignment) : NULL;
    if (!block)
        return __real_posix_memalign(result, alignment, bytes);
    *result = block;
    return 0;
}

/* The definition that ours hides. Null while this thread is looking one up, as dlsym may free. */
static void *hidden(void *_Atomic *cache, const char *name)
{
    static _Thread_local volatile bool is_looking;
    if (!*cache && !is_looking) {
        is_looking = true;
        *cache = dlsym(RTLD_NEXT, name);
        is_looking = false;
    }
    return *cache;
}

WRAPPER void __wrap_free(void *block)
{
    static void *_Atomic cache;
    if (!block || ACC_RS_managed_free(block))
        return;
    void (*theirs)(void *) = hidden(&cache, "free");
    if (theirs)
        theirs(block);
}

static void *resize(void *block, size_t bytes)
{
    static void *_Atomic cache;
    size_t size = ACC_RS_managed_size(block);
    if (size == 0) {
        void *(*theirs)(void *, size_t) = hidden(&cache, "realloc");
        return theirs ? theirs(block, bytes) : NULL;
    }
    if (size / 2 < bytes && bytes <= size)
        return block;
    void *moved = NULL;
    if (bytes > 0) {
        if (!(moved = __wrap_malloc(bytes)))
            return NULL;
        memcpy(moved, block, bytes < size ? bytes : size);
    }
    ACC_RS_managed_free(block);
    return moved;
}

WRAPPER void *__wrap_realloc(void *block, size_t bytes)
{
    return block ? resize(block, bytes) : __wrap_malloc(bytes);
}

/* Weak, for a program that has an allocator of its own. */
__attribute__((weak)) void free(void *block) { __wrap_free(block); }
__attribute__((weak)) void *realloc(void *block, size_t bytes) { return resize(block, bytes); }

__attribute__((weak)) size_t malloc_usable_size(void *block)
{
    static void *_Atomic cache;
    size_t size = ACC_RS_managed_size(block);
    size_t (*theirs)(void *) = size ? NULL : hidden(&cache, "malloc_usable_size");
    return theirs ? theirs(block) : size;
}

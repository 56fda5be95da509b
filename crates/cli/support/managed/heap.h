/* libacc_rs's managed heap. */
#include <stdbool.h>
#include <stddef.h>

/* Null where the host's own allocator should serve the request. */
void *ACC_RS_managed_allocate(size_t bytes, size_t alignment);
/* Whether the block was managed. */
bool ACC_RS_managed_free(void *block);
/* 0 for a block that is not managed. */
size_t ACC_RS_managed_size(void *block);

/* A wrapper serves only the link that it is part of. */
#define WRAPPER __attribute__((visibility("hidden")))

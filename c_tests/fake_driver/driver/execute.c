/* Runs a kernel by calling its twin on the host.

   Host code reaches a `declare` variable by its host address. So for the length of a kernel, the
   host's variable is lent to the device: it holds the device's value, and gets its own back after.
 */
#include "execute.h"

#include <string.h>

#include "allocation.h"
#include "common.h"
#include "heap.h"

struct loan {
    char *host, *device;
    size_t bytes;
    struct loan *next;
    char saved[]; /* the host's value, then the device's */
};

/* Null for a variable with no twin, and for a `declare link` one that is not wholly mapped. */
static char *device_copy(const struct variable *variable)
{
    if (!variable->host || !variable->is_link)
        return variable->host ? variable->storage->start : NULL;
    char *target = *(char **)variable->storage->start;
    const struct allocation *allocation = allocation_at(target);
    return allocation && allocation_bytes_from(allocation, target) >= variable->host_bytes ? target
                                                                                           : NULL;
}

/* Constants lie in read-only pages, so equal bytes must not be written. */
static void assign(char *to, const char *from, size_t bytes)
{
    if (memcmp(to, from, bytes) != 0)
        memcpy(to, from, bytes);
}

static struct loan *lend(char *host, char *device, size_t bytes, struct loan *next)
{
    struct loan *loan = heap_checked(malloc(sizeof *loan + 2 * bytes));
    *loan = (struct loan){host, device, bytes, next};
    memcpy(mempcpy(loan->saved, host, bytes), device, bytes);
    assign(host, device, bytes);
    return loan;
}

/* The kernel may also have written the device's copy through a pointer, so only changes go back. */
static void take_back(const struct loan *loan)
{
    const char *before = loan->saved + loan->bytes;
    if (memcmp(loan->host, before, loan->bytes) != 0)
        for (size_t i = 0; i < loan->bytes; i++)
            if (loan->host[i] != before[i])
                loan->device[i] = loan->host[i];
    assign(loan->host, loan->saved, loan->bytes);
}

void execute_kernel(const struct kernel *kernel, void *parameter)
{
    struct loan *loans = NULL;
    for (size_t i = 0; i < kernel->module->variable_count; i++) {
        const struct variable *variable = &kernel->module->variables[i];
        char *device = device_copy(variable);
        if (device)
            loans = lend(variable->host, device, variable->host_bytes, loans);
    }

    /* Kernels run side by side, unless they have to share the host's variables. */
    void (*function)(void *) = kernel->host_function;
    if (!loans)
        pthread_mutex_unlock(&driver_lock);
    function(parameter);
    if (!loans)
        pthread_mutex_lock(&driver_lock);

    while (loans) {
        struct loan *next = loans->next;
        take_back(loans);
        free(loans);
        loans = next;
    }
}

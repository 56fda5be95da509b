/* Stands in for Nsight's NVTX library, and prints each range with its depth as it opens. */
#include <stddef.h>
#include <stdio.h>

/* From NVTX's nvtxTypes.h. */
enum { CALLBACKS_TABLE = 1, CORE_MODULE = 1 };
enum { MARK = 2, RANGE_START = 5, RANGE_END = 7, RANGE_PUSH = 9, RANGE_POP = 11 };
typedef void (*function)(void);
struct callbacks_table {
    size_t size;
    int (*get_functions)(int module, function ***slots, unsigned *count);
};

static int depth;

static int push(const char *name)
{
    printf("range %d: %s\n", depth, name);
    return depth++;
}

static int pop(void) { return --depth; }

static void mark(const char *name) { printf("mark: %s\n", name); }

static unsigned long start(const char *name)
{
    static unsigned long count;
    printf("start %lu: %s\n", ++count, name);
    return count;
}

static void end(unsigned long range) { printf("end %lu\n", range); }

__attribute__((destructor)) static void finish(void) { printf("%d ranges are open\n", depth); }

int InitializeInjectionNvtx2(const void *(*get_table)(unsigned id))
{
    const struct callbacks_table *table = get_table(CALLBACKS_TABLE);
    function **slots;
    unsigned count;
    if (!table->get_functions(CORE_MODULE, &slots, &count))
        return 0;
    *slots[RANGE_PUSH] = (function)push;
    *slots[RANGE_POP] = (function)pop;
    *slots[MARK] = (function)mark;
    *slots[RANGE_START] = (function)start;
    *slots[RANGE_END] = (function)end;
    return 1;
}

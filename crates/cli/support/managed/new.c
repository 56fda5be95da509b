/* Gives a C++ program managed memory from `new`, under the linker's --wrap. The names are mangled. */
#include "heap.h"

extern const char __ehdr_start[] WRAPPER, etext[] WRAPPER;

/* An operator that the program defines is left in charge. It gets managed memory from malloc. */
static bool is_the_programs(const void *function)
{
    return __ehdr_start <= (const char *)function && (const char *)function < etext;
}

void *__real__Znwm(size_t bytes);
void __real__ZdlPv(void *block);

#define NEW(name, alignment, parameters, arguments)                                                \
    void *__real_##name parameters;                                                                \
    WRAPPER void *__wrap_##name parameters                                                         \
    {                                                                                              \
        bool is_theirs = is_the_programs(__real__Znwm) || is_the_programs(__real_##name);          \
        void *block = is_theirs ? NULL : ACC_RS_managed_allocate(bytes, alignment);                \
        return block ? block : __real_##name arguments;                                            \
    }

#define DELETE(name, parameters, arguments)                                                        \
    void __real_##name parameters;                                                                 \
    WRAPPER void __wrap_##name parameters                                                          \
    {                                                                                              \
        bool is_theirs = is_the_programs(__real__ZdlPv) || is_the_programs(__real_##name);         \
        if (is_theirs || !ACC_RS_managed_free(block))                                              \
            __real_##name arguments;                                                               \
    }

/* Each operator for one object and for an array. */
#define OPERATORS(new, delete)                                                                     \
    NEW(new##m, 1, (size_t bytes), (bytes))                                                        \
    NEW(new##mRKSt9nothrow_t, 1, (size_t bytes, void *tag), (bytes, tag))                          \
    NEW(new##mSt11align_val_t, unit, (size_t bytes, size_t unit), (bytes, unit))                   \
    DELETE(delete##Pv, (void *block), (block))                                                     \
    DELETE(delete##Pvm, (void *block, size_t bytes), (block, bytes))                               \
    DELETE(delete##PvSt11align_val_t, (void *block, size_t unit), (block, unit))                   \
    DELETE(delete##PvmSt11align_val_t, (void *block, size_t bytes, size_t unit), (block, bytes, unit))

OPERATORS(_Znw, _Zdl)
OPERATORS(_Zna, _Zda)

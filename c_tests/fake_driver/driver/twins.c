/* Finds the host's twins of a module's kernels and variables.

   GCC leaves two pairs of tables in an object: the PTX names, and the host addresses in the same
   order. Going by position rather than by name copes with its renaming of static symbols. */
#include "twins.h"

#include <ctype.h>
#include <link.h>
#include <string.h>

#include "module.h"
#include "symbols.h"

enum { PTX_OBJECTS, KERNEL_NAMES, HOST_FUNCTIONS, VARIABLE_NAMES, HOST_VARIABLES, TABLE_COUNT };

struct ptx_object {
    const char *text;
    size_t bytes;
};

struct kernel_name {
    const char *name;
    unsigned short dimensions[3];
};

struct host_variable {
    char *address;
    size_t bytes : 63, is_link : 1;
};

struct tables {
    struct symbol symbols[TABLE_COUNT];
};

struct search {
    const char *ptx;
    const struct module *module;
    bool is_found;
    struct tables best;
};

static size_t kernel_count(const struct tables *tables)
{
    return tables->symbols[KERNEL_NAMES].bytes / sizeof(struct kernel_name);
}

static size_t variable_count(const struct tables *tables)
{
    return tables->symbols[VARIABLE_NAMES].bytes / sizeof(const char *);
}

static bool defines_all(const struct module *module, const struct tables *tables)
{
    const struct kernel_name *kernels = tables->symbols[KERNEL_NAMES].address;
    for (size_t i = 0; i < kernel_count(tables); i++)
        if (!module_find_kernel(module, kernels[i].name))
            return false;
    const char *const *variables = tables->symbols[VARIABLE_NAMES].address;
    for (size_t i = 0; i < variable_count(tables); i++)
        if (!module_find_variable(module, variables[i]))
            return false;
    return kernel_count(tables) + variable_count(tables) > 0;
}

/* Whether `text` has the initialiser at which `wanted` points, however it is spaced. */
static bool has_initializer(const char *text, const char *wanted)
{
    for (text = strchr(text, '='); text; text = strchr(text + 1, '='))
        for (const char *ours = wanted, *theirs = text;; ours++, theirs++) {
            while (isspace(*ours))
                ours++;
            while (isspace(*theirs))
                theirs++;
            if (*ours != *theirs || !*ours)
                break;
            if (*ours == ';')
                return true;
        }
    return false;
}

/* How many pieces of `ptx` the object's own PTX has. It may have been rewritten on its way here. */
static size_t likeness(const char *ptx, const struct tables *tables)
{
    enum { PIECE_BYTES = 48, MOST_PIECES = 4096 };
    const struct ptx_object *objects = tables->symbols[PTX_OBJECTS].address;
    size_t object_count = tables->symbols[PTX_OBJECTS].bytes / sizeof *objects;
    size_t length = strlen(ptx), stride = PIECE_BYTES / 2 + length / MOST_PIECES, found = 0;
    for (size_t at = 0; at + PIECE_BYTES <= length; at += stride) {
        size_t i = 0;
        while (i < object_count &&
               !memmem(objects[i].text, objects[i].bytes, ptx + at, PIECE_BYTES))
            i++;
        found += i < object_count;
    }
    /* The optimiser writes all code anew, but keeps the values. */
    for (const char *value = strchr(ptx, '='); value; value = strchr(value + 1, '='))
        found += object_count > 0 && has_initializer(objects[0].text, value);
    return found;
}

static int consider(struct dl_phdr_info *object, size_t size, void *closure)
{
    (void)size;
    struct search *search = closure;
    struct tables tables = {{
        [PTX_OBJECTS] = {.name = "ptx_objs"},
        [KERNEL_NAMES] = {.name = "func_mappings"},
        [HOST_FUNCTIONS] = {.name = "__offload_func_table"},
        [VARIABLE_NAMES] = {.name = "var_mappings"},
        [HOST_VARIABLES] = {.name = "__offload_var_table"},
    }};
    symbols_find(object, tables.symbols, TABLE_COUNT);
    if (!defines_all(search->module, &tables))
        return 0;
    if (!search->is_found || likeness(search->ptx, &tables) > likeness(search->ptx, &search->best))
        search->best = tables;
    search->is_found = true;
    return 0;
}

void twins_find(const char *ptx, struct module *module)
{
    struct search search = {.ptx = ptx, .module = module};
    dl_iterate_phdr(consider, &search);
    const struct symbol *tables = search.best.symbols;

    const struct kernel_name *kernels = tables[KERNEL_NAMES].address;
    void (*const *functions)(void *) = tables[HOST_FUNCTIONS].address;
    for (size_t i = 0; i < kernel_count(&search.best); i++)
        module_find_kernel(module, kernels[i].name)->host_function = functions[i];

    const char *const *names = tables[VARIABLE_NAMES].address;
    const struct host_variable *hosts = tables[HOST_VARIABLES].address;
    for (size_t i = 0; i < variable_count(&search.best); i++) {
        struct variable *variable = module_find_variable(module, names[i]);
        if (!hosts[i].is_link && hosts[i].bytes != variable->bytes)
            continue;
        variable->host = hosts[i].address;
        variable->host_bytes = hosts[i].bytes;
        variable->is_link = hosts[i].is_link;
    }
}

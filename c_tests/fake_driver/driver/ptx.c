/* Reads which kernels and variables a PTX text defines. Each starts a line, as GCC writes them. */
#include "ptx.h"

#include <ctype.h>
#include <string.h>

#include "heap.h"

static const char blanks[] = " \t", name_ends[] = " \t\n([;=";

/* Steps over the next word if it is `word`. */
static bool take(const char **cursor, const char *word)
{
    const char *start = *cursor + strspn(*cursor, blanks);
    size_t length = strlen(word);
    if (strncmp(start, word, length) != 0 || !isspace(start[length]))
        return false;
    *cursor = start + length;
    return true;
}

static char *take_name(const char **cursor)
{
    const char *start = *cursor + strspn(*cursor, blanks);
    *cursor = start + strcspn(start, name_ends);
    return heap_checked(strndup(start, (size_t)(*cursor - start)));
}

static void read_kernel(const char *cursor, struct module *module)
{
    bool has_body = cursor[strcspn(cursor, ";{")] == '{';
    if (!has_body)
        return;
    module->kernels = heap_grow(module->kernels, module->kernel_count, sizeof *module->kernels);
    module->kernels[module->kernel_count++] =
        (struct kernel){.name = take_name(&cursor), .module = module};
}

/* As in `bytes=12 slots=4 2@0 3@8 3>16`: each item's slot and offset, with `>` for one behind a pointer. */
static void read_value_layout(const char *cursor, struct value_layout *layout)
{
    char *line = heap_checked(strndup(cursor, strcspn(cursor, "\n")));
    int used;
    char mark;
    struct value_place place;
    if (sscanf(line, " bytes=%zu slots=%zu%n", &layout->bytes, &layout->slots, &used) == 2) {
        for (cursor = line + used;
             sscanf(cursor, "%zu%c%zu%n", &place.slot, &mark, &place.offset, &used) == 3;
             cursor += used) {
            place.is_behind = mark == '>';
            layout->places = heap_grow(layout->places, layout->place_count, sizeof place);
            layout->places[layout->place_count++] = place;
        }
    }
    free(line);
}

/* As in `.align 4 .u32 name[10] = ...`. */
static void read_variable(const char *cursor, struct module *module)
{
    if (take(&cursor, ".align"))
        free(take_name(&cursor));
    char *type = take_name(&cursor);
    struct variable variable = {.bytes = strtoul(type + strcspn(type, "0123456789"), NULL, 10) / 8};
    free(type);

    variable.name = take_name(&cursor);
    if (*cursor == '[')
        variable.bytes *= strtoull(cursor + 1, NULL, 10);
    variable.has_initializer = cursor[strcspn(cursor, ";=")] == '=';
    module->variables = heap_grow(module->variables, module->variable_count, sizeof variable);
    module->variables[module->variable_count++] = variable;
}

void ptx_read_declarations(const char *ptx, struct module *module)
{
    for (const char *line = ptx; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        take(&line, ".visible");
        take(&line, ".weak");
        take(&line, ".common");
        if (take(&line, ".entry"))
            read_kernel(line, module);
        else if (take(&line, ".global") || take(&line, ".const"))
            read_variable(line, module);
        else if (take(&line, "// by-value") && module->kernel_count > 0)
            read_value_layout(line, &module->kernels[module->kernel_count - 1].values);
    }
}

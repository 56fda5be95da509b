/* What the tests' shared libraries export. */
#ifndef PLUGIN_H
#define PLUGIN_H

/* Makes present consecutive values start at a multiple of their first. */
void scale_on_device(int *values, int count);

/* Has the library's destructor call `function`. */
void call_from_destructor(void (*function)(void));

#endif

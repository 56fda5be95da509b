/* Named test cases and checks for the C and C++ tests. The harness supplies `main`. */
#ifndef CHECK_H
#define CHECK_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Defines a case, which runs when its name is the program's first argument. */
#define CASE(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) { add_case(#name, name); }           \
    static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

/* Compares two numbers exactly, and prints both where they differ. */
#define CHECK_EQ(actual, expected) check_equal(__FILE__, __LINE__, #actual, (actual), (expected))

/* Whether the test runs on "host", "emulated", "fake" or "gpu". */
bool running_on(const char *device);

/* Whether the simulator stands in for "gpu". */
bool is_simulated(void);

/* How many emulated, simulated or fake devices the test was given. */
int devices_given(void);

/* Fails unless libacc_rs serves the program and a region runs where the test was meant to.
   The harness calls it after each case. */
void check_placement(void);

__attribute__((noreturn)) void skip(const char *reason);

void add_case(const char *name, void (*run)(void));
__attribute__((noreturn)) void check_failed(const char *file, int line, const char *text);
void check_equal(const char *file, int line, const char *text, long double actual,
                 long double expected);

#ifdef __cplusplus
}
#endif

#endif

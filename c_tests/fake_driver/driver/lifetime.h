/* The driver's life in a process: start, fork and shutdown. */
#ifndef FAKE_LIFETIME_H
#define FAKE_LIFETIME_H

#include "fake_driver.h"

CUresult lifetime_check(bool must_be_started);
void lifetime_on_start(void (*hook)(void));
void lifetime_run_start_hook(void);
CUresult lifetime_start(void);
void lifetime_shut_down(void);

#endif

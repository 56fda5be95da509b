/* The bounded log of launches and copies. */
#ifndef FAKE_RECORDS_H
#define FAKE_RECORDS_H

#include "fake_driver.h"

struct stream;

/* Starts the record of what this thread is issuing to `stream`. */
struct fake_record *record_add(enum fake_action action, const struct stream *stream);
uint64_t record_count(void);
/* Null once the log has moved past it. */
struct fake_record *record_find(uint64_t number);

#endif

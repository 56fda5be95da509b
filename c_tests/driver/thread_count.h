/* Counts the threads of this process. */
#ifndef THREAD_COUNT_H
#define THREAD_COUNT_H

#include <dirent.h>
#include <stdlib.h>

#include "check.h"

static inline int thread_count(void)
{
    int count = 0;
    DIR *threads = opendir("/proc/self/task");
    CHECK(threads);
    for (const struct dirent *entry; (entry = readdir(threads));)
        count += entry->d_name[0] != '.';
    closedir(threads);
    /* qemu has threads of its own in the process that it emulates. */
    const char *foreign = getenv("ACC_TEST_FOREIGN_THREADS");
    return count - (foreign ? atoi(foreign) : 0);
}

#endif

/* The bounded log of launches and copies. */
#include "records.h"

#include <unistd.h>

#include "common.h"
#include "context.h"

static struct fake_record records[FAKE_LOG_LENGTH];
static uint64_t count;

struct fake_record *record_add(enum fake_action action, const struct stream *stream)
{
    static _Thread_local int thread;
    if (thread == 0)
        thread = gettid();

    statistics.launches += action == FAKE_LAUNCH;
    statistics.uploads += action == FAKE_UPLOAD;

    struct fake_record *record = &records[count++ % FAKE_LOG_LENGTH];
    *record = (struct fake_record){
        .action = action,
        .thread = thread,
        .context = context_current()->handle,
        .device = context_current()->device,
        .stream = stream->handle,
        .stream_device = stream->context->device,
    };
    return record;
}

uint64_t record_count(void)
{
    return count;
}

struct fake_record *record_find(uint64_t number)
{
    bool is_kept = number < count && count - number <= FAKE_LOG_LENGTH;
    return is_kept ? &records[number % FAKE_LOG_LENGTH] : NULL;
}

/* A program that is its own tool, through acc_callback.h. */
#include <acc_callback.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

#define CALLBACK(name)                                                                             \
    static void name(__attribute__((unused)) acc_callback_info *info,                              \
                     __attribute__((unused)) acc_event_info *event,                                \
                     __attribute__((unused)) acc_api_info *api)

int values[256];

static int attachments, counts[acc_ev_last];
static struct {
    acc_callback_info info;
    acc_event_info event;
    acc_api_info api;
    char variable[32];
} last[acc_ev_last];

CALLBACK(keep)
{
    acc_event_t type = info->event_type;
    bool is_data = event->other_event.valid_bytes == sizeof(acc_data_event_info) &&
                   type != acc_ev_enqueue_launch_start && type != acc_ev_enqueue_launch_end;
    counts[type]++;
    if (is_data && event->data_event.host_ptr != values)
        return;
    last[type].info = *info;
    last[type].event = *event;
    last[type].api = *api;
    if (is_data && event->data_event.var_name)
        snprintf(last[type].variable, sizeof last[type].variable, "%s", event->data_event.var_name);
}

void acc_register_library(acc_prof_reg reg, acc_prof_reg unreg, acc_prof_lookup_func lookup)
{
    attachments++;
    CHECK(unreg && lookup("acc_malloc") && !lookup("acc_no_such_routine") && !lookup("malloc"));
    CHECK_EQ(acc_get_num_devices(acc_device_host), 1);
    for (int type = acc_ev_none; type < acc_ev_last; type++)
        reg(type, keep, acc_reg);
}

static void run_region(void)
{
#pragma acc parallel loop num_gangs(3) copy(values)
    for (int i = 0; i < 256; i++)
        values[i] += 1;
}

CASE(every_event_fires) // ON emulated fake gpu
{
    acc_init(acc_device_nvidia);
#pragma acc data copy(values)
    {
        run_region();
#pragma acc update self(values) async(4)
#pragma acc wait(4)
    }
    acc_shutdown(acc_device_nvidia);

    CHECK_EQ(attachments, 1);
    for (int type = acc_ev_device_init_start; type <= acc_ev_wait_end; type++)
        CHECK_EQ(counts[type] > 0, type != acc_ev_runtime_shutdown);
    CHECK_EQ(counts[acc_ev_create], counts[acc_ev_delete]);
    CHECK_EQ(counts[acc_ev_alloc], counts[acc_ev_free]);
    CHECK_EQ(last[acc_ev_device_init_start].event.other_event.implicit, 0);
    CHECK_EQ(last[acc_ev_update_start].info.async, 4);
    CHECK_EQ(last[acc_ev_update_start].event.other_event.parent_construct, acc_construct_update);
    CHECK_EQ(last[acc_ev_exit_data_end].event.other_event.parent_construct, acc_construct_data);
    CHECK_EQ(last[acc_ev_enqueue_launch_start].event.launch_event.num_gangs,
             running_on("emulated") ? 1 : 3);
    CHECK_EQ(last[acc_ev_enqueue_launch_start].api.device_api,
             running_on("emulated") || is_simulated() ? acc_device_api_other : acc_device_api_cuda);
}

CASE(a_copy_is_described) // ON emulated fake gpu
{
    void *device = acc_copyin(values, sizeof values);
    int line = __LINE__ - 1;
    acc_callback_info info = last[acc_ev_enqueue_upload_end].info;
    acc_data_event_info data = last[acc_ev_enqueue_upload_end].event.data_event;
    CHECK_EQ(info.valid_bytes, sizeof info);
    CHECK_EQ(info.device_type, acc_device_nvidia);
    CHECK_EQ(info.thread_id, 0);
    CHECK_EQ(info.async, acc_async_sync);
    CHECK_EQ(info.line_no, line);
    CHECK(strstr(info.src_file, "callbacks.c") && !strcmp(info.func_name, __func__));
    CHECK_EQ(data.parent_construct, acc_construct_runtime_api);
    CHECK(data.host_ptr == values && data.device_ptr == device && data.bytes == sizeof values);
    CHECK(!strcmp(last[acc_ev_enqueue_upload_end].variable, "values"));
    CHECK_EQ(last[acc_ev_device_init_start].event.other_event.implicit, 1);
}

CASE(events_say_whether_the_program_asked_for_them) // ON emulated fake gpu
{
    run_region();
    CHECK_EQ(last[acc_ev_create].event.data_event.implicit, 1);
#pragma acc enter data copyin(values) async(1)
    CHECK_EQ(last[acc_ev_create].event.data_event.implicit, 0);
    CHECK_EQ(last[acc_ev_enqueue_upload_start].event.data_event.implicit, 0);
#pragma acc wait(1) async(2)
    CHECK_EQ(last[acc_ev_wait_start].event.other_event.implicit, 1);
#pragma acc wait(2)
    CHECK_EQ(last[acc_ev_wait_start].event.other_event.implicit, 0);
    run_region();
    CHECK_EQ(last[acc_ev_wait_start].event.other_event.implicit, 1);
}

static size_t dimensions, gangs;

CALLBACK(keep_gangs)
{
    dimensions = event->launch_event.num_gangs_per_dim[0];
    gangs = event->launch_event.num_gangs_per_dim[1];
}

CASE(gangs_have_one_dimension) // ON emulated fake gpu
{
    acc_callback_register(acc_ev_enqueue_launch_start, keep_gangs, acc_reg);
    run_region();
    CHECK_EQ(dimensions, 1);
    CHECK_EQ(gangs, running_on("emulated") ? 1 : 3);
}

static char order[16];
CALLBACK(first) { strcat(order, "1"); }
CALLBACK(second) { strcat(order, "2"); }

static bool region_calls(const char *expected)
{
    order[0] = '\0';
    run_region();
    return strcmp(order, expected) == 0;
}

CASE(ends_come_in_reverse_and_registrations_are_counted)
{
    for (int type = acc_ev_compute_construct_start; type <= acc_ev_compute_construct_end; type++) {
        acc_callback_register(type, first, acc_reg);
        acc_callback_register(type, second, acc_reg);
        acc_prof_register(type, first, acc_reg);
    }
    CHECK(region_calls("1221"));
    acc_callback_unregister(acc_ev_compute_construct_start, first, acc_reg);
    CHECK(region_calls("1221"));
    acc_prof_unregister(acc_ev_compute_construct_start, first, acc_reg);
    CHECK(region_calls("221"));
}

CALLBACK(replace_first)
{
    acc_callback_unregister(info->event_type, first, acc_reg);
    acc_callback_register(info->event_type, second, acc_reg);
}

CASE(a_change_by_a_callback_holds_for_the_same_event)
{
    acc_callback_register(acc_ev_compute_construct_start, replace_first, acc_reg);
    acc_callback_register(acc_ev_compute_construct_start, first, acc_reg);
    CHECK(region_calls("2"));
}

CALLBACK(leave_and_come_back)
{
    CHECK(strlen(order) < 2);
    acc_callback_unregister(info->event_type, leave_and_come_back, acc_reg);
    strcat(order, "3");
    acc_callback_register(info->event_type, leave_and_come_back, acc_reg);
}

CASE(a_callback_that_registers_itself_anew_is_told_once)
{
    acc_callback_register(acc_ev_compute_construct_start, leave_and_come_back, acc_reg);
    acc_callback_register(acc_ev_compute_construct_start, first, acc_reg);
    CHECK(region_calls("31"));
    CHECK(region_calls("13"));
}

/* An end goes backwards through the callbacks, and so has passed the place of a new one. */
CASE(a_callback_that_is_added_during_an_end_waits_for_the_next)
{
    acc_callback_register(acc_ev_compute_construct_end, first, acc_reg);
    acc_callback_register(acc_ev_compute_construct_end, replace_first, acc_reg);
    CHECK(region_calls(""));
    CHECK(region_calls("2"));
}

static void *expect_callbacks(void *unused)
{
    CHECK(region_calls("12"));
    CHECK_EQ(last[acc_ev_compute_construct_end].info.thread_id, 1);
    return unused;
}

CASE(each_toggle_keeps_its_own_state)
{
    const acc_event_t start = acc_ev_compute_construct_start;
    CHECK(region_calls(""));
    acc_callback_register(start, first, acc_reg);
    acc_callback_register(start, second, acc_reg);
    acc_callback_unregister(start, first, acc_toggle);
    CHECK(region_calls("2"));
    acc_callback_unregister(start, NULL, acc_toggle);
    acc_callback_unregister(acc_ev_none, NULL, acc_toggle);
    acc_callback_register(start, first, acc_toggle);
    CHECK(region_calls(""));
    acc_callback_register(start, NULL, acc_toggle);
    CHECK(region_calls(""));
    acc_callback_register(acc_ev_none, NULL, acc_toggle);
    CHECK(region_calls("12"));

    acc_callback_unregister(acc_ev_none, NULL, acc_toggle_per_thread);
    CHECK(region_calls(""));
    pthread_t other;
    CHECK(!pthread_create(&other, NULL, expect_callbacks, NULL) && !pthread_join(other, NULL));
    acc_callback_register(acc_ev_none, NULL, acc_toggle_per_thread);
    CHECK(region_calls("12"));
}

static int reentries;

/* Every kind of call, from inside every event but those that it causes itself. */
CALLBACK(reenter)
{
    static char scratch[64];
    acc_callback_unregister(acc_ev_none, NULL, acc_toggle_per_thread);
    acc_get_device_type();
    acc_get_property(0, acc_device_nvidia, acc_property_memory);
    if (info->event_type > acc_ev_runtime_shutdown) {
        acc_copyin(scratch, sizeof scratch);
        CHECK(acc_is_present(scratch, sizeof scratch));
        acc_copyout(scratch, sizeof scratch);
        acc_wait_all();
    }
    acc_callback_register(acc_ev_none, NULL, acc_toggle_per_thread);
    reentries++;
}

CASE(a_callback_may_call_the_runtime) // ON emulated fake gpu
{
    for (int type = acc_ev_none; type < acc_ev_last; type++)
        acc_callback_register(type, reenter, acc_reg);
    run_region();
#pragma acc enter data copyin(values) async(1)
#pragma acc update self(values) async(1)
#pragma acc exit data delete(values) async(1)
#pragma acc wait
    acc_shutdown(acc_device_nvidia);
    CHECK_EQ(values[255], 1);
    CHECK(reentries > 30);
}

CALLBACK(on_error)
{
    CHECK_EQ(event->error_event.valid_bytes, sizeof(acc_error_event_info));
    CHECK_EQ(event->error_event.error_code, acc_error_not_present);
    CHECK_EQ(event->error_event.parent_construct, acc_construct_update);
    CHECK(acc_get_property(info->device_number, info->device_type, acc_property_free_memory));
    acc_shutdown(info->device_type);
    printf("told: %s\n", event->error_event.error_message);
}

CASE(the_error_event_precedes_the_exit) // ON emulated fake gpu FAILS present STDOUT "^told: .*is not present"
{
    acc_callback_register(acc_ev_error, on_error, acc_reg);
#pragma acc update device(values)
}

/* A tool that reports each launch. It also includes each of our headers. */
#include <acc_callback.h>
#include <acc_prof.h>
#include <accel.h>
#include <stdio.h>

static void on_launch(acc_callback_info *info, acc_event_info *event, acc_api_info *api)
{
    (void)info, (void)event, (void)api;
    puts("a launch");
}

void acc_register_library(acc_prof_reg reg, acc_prof_reg unreg, acc_prof_lookup_func lookup)
{
    (void)unreg, (void)lookup;
    reg(acc_ev_enqueue_launch_start, on_launch, acc_reg);
}

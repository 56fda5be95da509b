# The profile and the live log.

# Which calls are sampled follows from their times, so the fake's clock must not show the host's load.
set(profiled ENV ACC_RS_PROFILE=1 FAKE_CUDA_TICK=2000)
set(time "[0-9.]+ (us|ms|s)")
set(times "${time} +${time} +${time} +${time}")
set(place "vector_add.c:7 .add.")

acc_add_program(observed_sum SOURCES vector_add.c)
set(table
  "% +1 +${times} .* kernel +${place}$"
  "% +2 +${times} +8.00 MiB +[0-9.]+ +upload +${place}$"
  "% +1 +${times} +4.00 MiB +[0-9.]+ +download +${place}$"
  " B +scalars up +${place}$"
  "peak device memory: 12.0 MiB$")
acc_add_test(observed_sum NAME profile ON fake gpu ${profiled}
  STDERR "^acc-rs: profile: ran on (GPU 0 \\(.+\\)|simulated device 0)$" ${table})
acc_add_test(observed_sum NAME profile ON emulated ENV NV_ACC_TIME=1
  STDERR "^acc-rs: profile: ran on emulated device 0$" ${table})
acc_add_test(observed_sum NAME profile ON host ${profiled}
  STDERR "^acc-rs: profile: ran on the host, because .*ACC_DEVICE_TYPE" "% +1 .* kernel +${place}$"
  NO_STDERR upload)
acc_add_test(observed_sum NAME hidden_gpu ON fake gpu ${profiled} CUDA_VISIBLE_DEVICES= FAKE_CUDA_DEVICES=0
  CALLS_CUDA NO_SANITIZER "it does not let the GPU be hidden"
  STDERR "^acc-rs: profile: ran on the host, because .*(no GPU|no CUDA-capable device)")
acc_add_test(observed_sum NAME silence MODES linked NO_STDERR .)
if(MPI_C_FOUND)
  acc_add_test(observed_sum NAME ranks MODES linked ${devices} RANKS 2 ${profiled}
    STDERR "^.rank 0. acc-rs: profile: ran on" "^.rank 1. acc-rs: profile: ran on" "^.rank 1. .* kernel "
    NO_STDERR "^(acc-rs|  peak)")
endif()

acc_add_test(observed_sum NAME log_launches MODES linked ${devices} ENV PGI_ACC_NOTIFY=1
  STDERR "^acc-rs: ${place}: launch.* on ${device}$" NO_STDERR "load|create|enter")
acc_add_test(observed_sum NAME log_all MODES linked ${devices} ENV ACC_RS_NOTIFY=all
  STDERR "${place}: upload 4.00 MiB at 0x[0-9a-f]+ on ${device}$" ": download 4.00 MiB"
  ": compute construct on" ": allocate 4.00 MiB at device address" ": delete 4.00 MiB")

acc_add_program(observed_sum_without_lines SOURCES vector_add.c MODES linked OPTIONS -g0 -fno-inline)
acc_add_test(observed_sum_without_lines ON emulated ${profiled} STDERR " kernel +add$")

acc_add_program(cpp_names SOURCES names.cpp HARNESS MODES linked)
acc_add_test(cpp_names CASE are_demangled ON emulated ENV ACC_RS_NOTIFY=transfers
  STDERR "names.cpp:100 .grid::Field<float>::fill.: download 1.00 KiB of grid::cells on")

acc_add_library(profiled_plugin plugin.c)
acc_add_program(profile SOURCES profile.c HARNESS MODES linked
  LIBRARIES fake_headers fake_cudart DEPENDS profiled_plugin)
function(profile_case case)
  acc_add_test(profile CASE ${case} ${ARGN} ${profiled})
endfunction()
profile_case(mappings_alive_at_exit_are_listed ON fake gpu STDERR
  "still mapped: 128 KiB of field, from profile.c:200 "
  "still mapped: 3.00 KiB in 3 mappings .* from profile.c:202 ")
profile_case(an_exit_handler_may_release_data ON fake STDERR " download " NO_STDERR "still mapped")
profile_case(copies_on_every_pass_earn_advice ON fake gpu STDERR
  "advice: profile.c:100 .increment. copied 128 KiB of field in and out 20 times, 5.00 MiB in all")
profile_case(advice_names_the_line_in_the_loop ON fake STDERR
  "advice: profile.c:100 .increment. copied 128 KiB of field in and out 20 times")
profile_case(a_small_array_makes_no_time_an_estimate ON fake
  STDERR "% +2 .* 129 KiB .* upload " NO_STDERR "~")
profile_case(a_data_construct_earns_none ON fake
  STDERR "% +20 .* download +profile.c:303 " "% +1 .* download +profile.c:300 " NO_STDERR advice)
profile_case(one_gang_earns_advice ON fake gpu STDERR "advice: profile.c:400 .* ran on one gang")
profile_case(an_idle_device_earns_advice ON fake DEVICES 2
  STDERR "ran on GPU 0 [^,]*$" "advice: GPU 1 was started and never used")
profile_case(a_program_may_choose_the_host ON fake STDERR "ran on the host, because the program")
profile_case(a_forked_child_prints_no_profile ON fake
  THROUGH bin/count-lines "profile: ran" STDOUT "^matching lines: 1$")
profile_case(timing_adds_no_wait_and_few_events ON fake ENV FAKE_CUDA_EAGER=1
  STDERR "% +5000 +~${time} .* kernel ")
profile_case(a_lent_stream_may_be_destroyed_before_exit ON fake gpu
  STDERR "% +1 +${times} .* kernel +profile.c:100 ")
profile_case(the_context_may_be_reset_before_exit ON fake gpu STDERR " 1 .* kernel +profile.c:100 "
  NO_SANITIZER "a failing call is the only way to learn of a reset")
profile_case(the_driver_may_be_gone_at_exit NAME driver_gone_early ON fake
  ENV FAKE_CUDA_SHUTDOWN=2 STDERR " 1 .* kernel +profile.c:100 ")
profile_case(the_driver_may_be_gone_at_exit NAME driver_gone_late ON fake
  ENV FAKE_CUDA_SHUTDOWN=1 STDERR "% +1 +${times} .* download +profile.c:100 ")
profile_case(a_queued_kernel_is_timed_on_the_device HARDWARE "times a kernel" ON gpu
  STDERR "% +1 +([0-9]{2,3}(\\.[0-9])? ms|[0-9.]+ s) .* kernel +profile.c:500 ")
profile_case(a_small_array_has_its_own_row ON fake
  STDERR " 1 .* 800 B +- +upload +profile.c:600 " " 1 .* 800 B +- +download +profile.c:600 ")
profile_case(an_unloaded_library_keeps_its_lines ON fake STDERR " kernel +plugin.c:5 .set_to_one.$")

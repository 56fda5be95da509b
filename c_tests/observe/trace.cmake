# The timeline, and NVTX ranges.

set(traced THROUGH python3 bin/check_trace.py)
set(odd_file [[a "quoted" . 熱 <b>.c:100 .work.$]])

# GCC would write the odd file name into the PTX unescaped, and the driver would refuse that.
if(ACC_OFFLOAD)
  set(no_device_lines LINK_OPTIONS ${ACC_OFFLOAD_OPTION}-g0)
endif()
acc_add_program(trace SOURCES trace.c HARNESS OPENMP MODES linked ${no_device_lines})
acc_add_test(trace CASE threads_and_queues_have_tracks ${devices} ${traced} STDOUT
  "^thread 2: launch ${odd_file}" "^${device}, queue 1: upload ${odd_file}"
  "^${device}, queue 3: kernel ${odd_file}" "^1[56] launches, 0 without a kernel$")
acc_add_test(trace CASE an_error_leaves_it_whole ${devices} ${traced} FAILS "is not present"
  STDOUT "^thread 0: error$" "^${device}, for thread 0: download ")
acc_add_test(trace CASE it_streams_to_disk_and_survives_a_kill ON emulated ${traced} STATUS 137
  STDOUT "^(4[89]..|500.) launches")
acc_add_test(trace CASE a_job_that_is_terminated_keeps_all_its_events ON emulated ${traced} STATUS 143
  STDOUT "^10 launches")
acc_add_test(trace CASE a_file_that_takes_its_descriptor_is_left_alone ON emulated ${traced}
  STDOUT "^100[01] launches")
acc_add_test(trace CASE watching_raises_no_floating_point_exception ${devices} ${traced}
  ENV ACC_RS_PROFILE=1 ACC_RS_CHECK=1 STDERR "^acc-rs: profile: ran on")
acc_add_test(trace CASE a_full_disk_leaves_it_whole ON emulated ${traced}
  STDERR "^acc-rs: warning: cannot write the trace .* File too large")

acc_add_test(observed_sum NAME unwritable_trace MODES linked ON emulated gpu
  ENV ACC_RS_TRACE=no/such/folder/%r.json THROUGH bin/count-lines warning
  STDOUT "^matching lines: 1$" "the sums are right"
  STDERR "^acc-rs: warning: cannot write the trace to .no/such/folder/0.json. .ACC_RS_TRACE.: No such file")

add_library(nvtx_injection SHARED nvtx_injection.c)
add_dependencies(observed_sum nvtx_injection)
acc_add_test(observed_sum NAME nvtx MODES linked ON emulated
  ENV NVTX_INJECTION64_PATH=lib/libnvtx_injection.so
  STDOUT "^range 0: compute construct vector_add.c:7" "^range 2: upload " "^0 ranges are open$")

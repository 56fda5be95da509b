# The reports, warnings and errors as a Fortran program gets them.

# A bracket that is open would join the items of a CMake list, so patterns match one with a dot.
set(devices ON emulated fake gpu)
set(device "(GPU|(em|sim)ulated device) 0")

acc_add_program(fortran_profile SOURCES profile.f90 HARNESS MODES linked)
acc_add_test(fortran_profile ON fake ENV ACC_RS_PROFILE=1 STDERR
  "% +12 .* kernel +profile.f90:100 .physics::advance.$"
  "still mapped: 128 KiB of physics::heat, from profile.f90:200 .profile.$"
  "advice: profile.f90:100 .* copied 128 KiB of physics::heat in and out 12 times"
  "advice: profile.f90:100 .* ran on one gang")

acc_add_program(fortran_checker SOURCES checker.f90 HARNESS MODES linked)
set(check ${devices} ENV ACC_RS_CHECK=1)
# gfortran 8 gives a launch the line of its loop's body, not that of its directive.
acc_add_test(fortran_checker CASE a_loop_that_stops_short GCC 9 ${check} STDERR
  "^acc-rs: warning: checker.f90:100 .fields::double_up_to. downloads bytes that nothing wrote on ${device}$"
  "16 bytes were never written, the first at offset 7984"
  "Use .copy. or .copyin. there, or download only what the device writes.$")
acc_add_test(fortran_checker CASE a_missing_update GCC 9 ${check} STDERR
  "^acc-rs: warning: checker.f90:100 .* uses data on ${device} that the host has changed$"
  "first at offset 22, after checker.f90:200 .checker. last copied it"
  "^  Add .update device. before the region, unless the device.s values are the ones that you want.$")
acc_add_test(fortran_checker CASE a_missing_exit ${check} STDERR
  "^acc-rs: warning: checker.f90:300 .checker. mapped data on ${device} that was never released$"
  "still held 7.81 KiB of fields::table"
  "Each .enter data. needs its own .exit data., or one with .finalize..$")
acc_add_test(fortran_checker CASE updates_in_the_right_places ${check} NO_STDERR .)

acc_add_program(fortran_messages SOURCES messages.f90 HARNESS MODES linked)
acc_add_test(fortran_messages CASE absent_data ${devices} FAILS
  "40 bytes. is not present$" "^  in update on ${device}, at messages.f90:101 .messages.$"
  "^  Nearest: model::grid .*400 bytes.* mapped at messages.f90:100 ")
acc_add_test(fortran_messages CASE a_range_past_the_end_of_a_mapping ${devices} FAILS
  "800 bytes. is only partly present$" "^  in acc_copyin on ${device}, at messages.f90:201 "
  "^  It overlaps model::grid .*400 bytes.* mapped at messages.f90:200 ")
acc_add_test(fortran_messages CASE too_much_memory ON emulated ENV ACC_RS_EMULATE_MEMORY=32M FAILS
  "out of memory: 67108864 bytes" "at messages.f90:301 " "free of 33554432 in total"
  "^    model::grid .* mapped at messages.f90:300 ")
acc_add_test(fortran_messages CASE a_kernel_reads_out_of_bounds ON fake gpu
  ENV FAKE_CUDA_FAULT_KERNELS=gather FAILS
  "^  The kernel is .*gather.*, at messages.f90:400 .model::gather.$" "missing data clause|wild pointer")

set(mistakes SOURCES mistakes.F90 HARNESS EXTENDED)
acc_add_program(fortran_mistakes ${mistakes} DEPENDS nvidia_runtime)
acc_add_program(fortran_bare_mistakes ${mistakes} NO_OFFLOAD LINK_OPTIONS LINKER:--as-needed DEPENDS doubler)
add_text_tests(fortran_mistakes fortran_bare_mistakes)
acc_add_test(fortran_mistakes CASE a_section_with_gaps ON emulated fake FAILS
  "the array section is not contiguous$" "^  Pass the whole array, or a section that leaves no gaps.$")
acc_add_test(fortran_mistakes CASE deleting_absent_data_does_nothing ON emulated fake NO_STDERR .)

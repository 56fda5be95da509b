# What errors add to their first line: where, on which device, and what to do.

set(messages SOURCES messages.c HARNESS EXTENDED)
acc_add_program(messages ${messages} DEPENDS nvidia_runtime)
acc_add_program(bare_messages ${messages} NO_OFFLOAD LINK_OPTIONS LINKER:--as-needed DEPENDS doubler)
add_text_tests(messages bare_messages)

set(range ".0x[0-9a-f]+, 0x[0-9a-f]+. .")

acc_add_test(messages CASE absent_data_between_two_mappings ${devices} FAILS
  "host data ${range}20 bytes. is not present$"
  "^  in a compute construct on ${device}, at messages.c:102 .absent_data_between_two_mappings.$"
  "^  The data is the variable table.4040"
  "^  Nearest: table ${range}4000 bytes.* mapped at messages.c:100 "
  "^  Nearest: table.8000 ${range}4000 bytes.* mapped at messages.c:101 "
  "with a data construct or enter data")
acc_add_test(messages CASE a_range_past_the_end_of_a_mapping ${devices} FAILS
  "host data ${range}1200 bytes. is only partly present$"
  "^  in enter data.* on ${device}, at messages.c:202 "
  "^  It overlaps table ${range}4000 bytes.* mapped at messages.c:200 ")
acc_add_test(messages CASE a_range_past_the_end_of_a_mapping NAME under_a_launcher ON emulated
  ENV SLURM_PROCID=5 SLURM_LOCALID=1 FAILS "^  in enter data.* on ${device} of rank 5, at ")
acc_add_test(messages CASE too_much_memory ${devices} FAILS
  "out of memory: 549755813888 bytes" "at messages.c:303 "
  "^  Memory of ${device}: [0-9]+ bytes free of [0-9]+ in total" "^  The pool holds [0-9]+ bytes"
  "has 101 mappings, of 18400 bytes" "^    table ${range}12000 bytes.* mapped at messages.c:300 "
  "^    and 89 smaller ones")

set(faulting ON fake gpu ENV FAKE_CUDA_FAULT_KERNELS=stray)
set(stray "stray[^ ]*_omp_fn[^ ]*, at messages.c:500 .stray.$")
acc_add_test(messages CASE a_kernel_reads_out_of_bounds ${faulting}
  FAILS "kernel failed" "^  The kernel is ${stray}" "missing data clause|wild pointer" NO_STDERR harmless)
acc_add_test(messages CASE a_queued_kernel_reads_out_of_bounds ${faulting}
  CALLS_CUDA FAILS "^  It may be ${stray}" "^  It may be harmless.* at messages.c:400 " ACC_RS_SYNCHRONOUS=1)
acc_add_test(messages CASE a_queued_kernel_reads_out_of_bounds NAME narrowed_down ${faulting}
  ACC_RS_SYNCHRONOUS=1 ACC_RS_PROFILE=1 FAILS "^  The kernel is ${stray}" NO_STDERR "^  It may be")

# What an emulated device lets pass and a GPU does not.
set(once ON emulated THROUGH bin/count-lines warning STDOUT "^matching lines: 1$")
acc_add_test(messages CASE a_pointer_that_no_clause_names ${once}
  STDERR "^acc-rs: warning: messages.c:600 .fill. gives a region the host pointer 0x[0-9a-f]+$")
acc_add_test(messages CASE a_pointer_to_a_present_global ${once} STDERR "host pointer 0x[0-9a-f]+ to table$")
acc_add_test(messages CASE device_pointers_and_large_counts ON emulated NO_STDERR .)
if(ACC_OFFLOAD)
  acc_add_program(declared_variable SOURCES declared_variable.c HARNESS MODES linked)
  acc_add_test(declared_variable CASE is_mentioned_once ${once} DEVICES 2
    STDERR "^acc-rs: warning: an emulated device has no copy of its own of .declare. variables, such as scale$"
    "^  Regions use the host.s, so a missing .update. of one shows only on a GPU.$")
endif()

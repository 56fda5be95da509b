# The words of the errors and warnings, which C and Fortran programs get alike.

# The two functions below serve add_text_tests, whose `program` they use.
function(error_text case text)
  acc_add_test(${program} CASE ${case} FAILS "^acc-rs: error: ${text}$" ${ARGN})
endfunction()

function(warning_text case text)
  acc_add_test(${program} CASE ${case} STDERR "^acc-rs: warning: ${text}$" ${ARGN})
endfunction()

# add_text_tests(<program> <bare program>)
#
# Both have the cases that are named here. The bare one has neither GPU code nor libgomp.
function(add_text_tests program bare_program)
  set(address "0x[0-9a-f]+")
  set(data ".${address}, ${address}. .400 bytes.")
  set(mapping "${data} at device address ${address}, counts")
  set(kernel "[^ ]*_omp_fn[^ ]*")
  set(both ON emulated fake)

  # Settings, devices and queues.
  error_text(a_round_trip "ACC_DEVICE_NUM=.two. is not valid: it takes .+"
    NAME a_bad_setting ENV ACC_DEVICE_NUM=two ${both})
  error_text(a_round_trip "this program was built by NVIDIA.s compilers, whose directives call their own runtime"
    "^  Run it without acc-rs, or rebuild its source with GCC.$"
    NAME another_compiler ENV LD_PRELOAD=lib/libnvidia_runtime.so ON emulated)
  error_text(an_unknown_device_type "device type 77 does not exist" ${both})
  error_text(a_round_trip "a device of type nvidia does not exist here, because .+"
    "^  Set ACC_DEVICE_TYPE=host to run on the CPU, or ACC_RS_EMULATE=1 to emulate a GPU.$"
    NAME no_gpu DEVICES 0 ENV ACC_DEVICE_TYPE=nvidia ON fake)
  error_text(a_device_number_too_high "nvidia device 9 does not exist: there are 2, numbered from 0"
    "^  Check the number against acc_get_num_devices, ACC_DEVICE_NUM and CUDA_VISIBLE_DEVICES.$" DEVICES 2 ${both})
  error_text(a_device_number_too_high "nvidia device 9 does not exist: there is one, numbered 0"
    NAME a_device_number_past_the_only_one ${both})
  error_text(a_bad_queue "-7 is not a valid queue: use a number from 0, acc_async_noval or acc_async_sync" ${both})
  error_text(a_stream_of_another_device "the stream belongs to another device or context"
    "^  Choose the device first, then create the stream.$" DEVICES 2 ON fake)

  # Data and memory.
  error_text(a_null_pointer "the device address is a null pointer" ${both})
  error_text(a_negative_size "[0-9]+ bytes at ${address} cannot be an object: the size is negative or too large" ${both})
  error_text(an_update_with_nothing_present "host data ${data} is not present"
    "^  The data is the variable .*table.$" "^  Nothing is present on ${device}.$"
    "^  Put it on this device first, with a data construct or enter data.$" ${both})
  error_text(a_longer_range_than_is_present "host data .*800 bytes. is only partly present"
    "^  It overlaps .*${mapping} 0 structured and 1 dynamic, mapped at "
    "^  Map the whole range the first time, or release the earlier mapping.$" ${both})
  error_text(present_data_mapped_again "host data ${data} is already present" "^  It overlaps .*${mapping}" ${both})
  error_text(members_mapped_apart "member ${data} is not present together with the other members of its structure"
    "^  Map the whole structure, or all the members that are needed in one directive.$" GCC 10 ${both})
  error_text(device_memory_mapped_twice "device memory at ${address} is already mapped, to host data ${data}" ${both})
  error_text(mapped_device_memory_freed "device memory at ${address} is already mapped, to host data ${data}"
    "^  Call acc_unmap_data on that host data first.$" ${both})
  error_text(copied_data_unmapped "host address ${address} is not the start of data that acc_map_data mapped" ${both})
  error_text(data_unmapped_in_a_construct "host data ${data} is in use by a data or compute construct"
    "^  It overlaps .*${mapping} 1 structured" ${both})
  error_text(device_memory_mapped_twice "the host shares the program.s memory, so it cannot map data to another address"
    NAME data_mapped_on_the_host ENV ACC_DEVICE_TYPE=host ON emulated)
  error_text(device_memory_freed_twice
    "device address ${address} is not one that acc_malloc returned, or was freed already" ${both})
  error_text(a_copy_past_its_block "800 bytes at device address ${address} do not lie inside one allocation" ${both})
  error_text(host_memory_freed_twice
    "host address ${address} is not one that acc_malloc_host returned, or was freed already" ${both})
  error_text(device_memory_as_the_hosts "address ${address} is device memory, where host memory is expected" ${both})
  error_text(a_round_trip "out of memory: [0-9]+ bytes were asked for"
    "^  Release data that is no longer needed, map smaller sections, or use more devices.$"
    NAME a_full_device ENV FAKE_CUDA_FAIL=cuMemAlloc:1+ ON fake)

  # Kernels and the driver. CUDA's errors 1, 4, 700 and 709 are an invalid value, a driver that has
  # shut down, an illegal address and a destroyed context.
  error_text(a_round_trip "the driver could not compile the program.s GPU code:" "^  a made-up log$"
    NAME code_that_does_not_compile ENV "FAKE_CUDA_COMPILE_ERROR=a made-up log" ON fake)
  error_text(a_queued_download "a queued download may not have arrived: .+"
    "^  Wait for its queue with acc_wait before cudaDeviceReset, or before the program ends.$"
    ENV FAKE_CUDA_FAIL=cuStreamSynchronize:1=4 ON fake)
  error_text(a_round_trip "the CUDA driver is installed but does not work: cuInit failed: .+"
    "^  Check the node with nvidia-smi. To run on the CPU all the same, set ACC_DEVICE_TYPE=host.$"
    NAME a_broken_driver ENV FAKE_CUDA_FAIL=cuInit:1=999 ON fake)
  error_text(eight_workers "kernel ${kernel} cannot run 8 workers of 32 lanes: the most is 2"
    "^  Lower num_workers or vector_length. GOMP_OPENACC_DIM sets only the workers that no clause fixes.$"
    ENV FAKE_CUDA_KERNEL_THREADS=64 ON fake)
  error_text(a_round_trip "the driver refused a kernel heap of 67108864 bytes: .+"
    "^  Lower ACC_RS_STACKSIZE or ACC_RS_HEAPSIZE. The heap is fixed once a kernel has used it.$"
    NAME a_refused_limit ENV ACC_RS_HEAPSIZE=64M FAKE_CUDA_FAIL=cuCtxSetLimit:1=1 ON fake)
  error_text(two_queued_kernels "a kernel failed: .+"
    "^  It may be ${kernel}, at " "^  Set ACC_RS_SYNCHRONOUS=1 to find which.$"
    "^  Look for a missing data clause, a pointer that is not attached, an index out of bounds, or a call to abort or stop.$"
    "^  If device code has automatic arrays or allocates, raise ACC_RS_HEAPSIZE.$"
    ENV FAKE_CUDA_FAULT_KERNELS=omp_fn ON fake)
  error_text(a_round_trip "a kernel failed: .+"
    "^  No OpenACC kernel was running, so it is one that the program launched through CUDA.$"
    NAME a_fault_outside_openacc ENV FAKE_CUDA_FAIL=cuMemAlloc:1=700 ON fake)
  error_text(a_round_trip "cuLaunchKernel failed: .*CUDA_ERROR_INVALID_VALUE.*"
    NAME a_failed_driver_call ENV FAKE_CUDA_FAIL=cuLaunchKernel:1=1 ON fake)
  set(gone "the CUDA driver has shut down, as the process is exiting")
  error_text(a_round_trip "${gone}" "^  Its data is lost: copy results back before the program ends.$"
    NAME a_driver_that_has_gone ENV FAKE_CUDA_FAIL=cuLaunchKernel:1=4 ON fake)
  error_text(a_round_trip "the device.s CUDA context was reset or destroyed, and its data with it"
    "^  Call acc_shutdown before cudaDeviceReset, or after it to start afresh.$"
    NAME a_lost_context ENV FAKE_CUDA_FAIL=cuLaunchKernel:1=709 ON fake)
  acc_add_test(${program} CASE a_forked_child ON fake STDERR
    "^acc-rs: error: this process was forked after CUDA had started, and CUDA does not survive a fork$"
    "^  Fork before the first OpenACC or CUDA call, or use the host device in the child.$")

  # Warnings. The checker's and that of `declare` variables have programs of their own.
  set(goes_on "^  The program goes on without it.$")
  warning_text(a_pointer_that_no_clause_names ".* gives a region the host pointer ${address}"
    "^  An emulated device can follow it, and a GPU may fault. Name its data in a clause, such as present.p.0:n.. or copy.p.0:n...$"
    NAME a_host_pointer ON emulated)
  warning_text(a_round_trip "cannot write the trace to .no/such/folder. .ACC_RS_TRACE.: No such file.*" "${goes_on}"
    NAME an_unwritable_trace ENV ACC_RS_TRACE=no/such/folder ON emulated)

  set(program ${bare_program})
  warning_text(a_round_trip "cannot use the tool .libnone.so. .ACC_PROFLIB.: .*No such file.*" "${goes_on}"
    NAME a_missing_tool ENV ACC_PROFLIB=libnone.so ON emulated)
  set(no_code a_round_trip "this region has no GPU code"
    "^  Compile and link with -fopenacc -foffload=nvptx-none, or set ACC_DEVICE_TYPE=host to run on the CPU.$")
  error_text(${no_code} "^  The program has none at all, or this is a constructor that runs before it is registered.$"
    NAME no_gpu_code ON fake)
  error_text(${no_code} "^  Other code in the program has some, so this file or library was built without.$"
    NAME gpu_code_elsewhere ENV LD_PRELOAD=lib/libdoubler.so ON fake)
endfunction()

# Tests that watch the CUDA driver, on four fake GPUs and, where that shows anything, on real ones.
if(NOT ACC_OFFLOAD)
  return()
endif()
add_compile_definitions(_GNU_SOURCE)
# GCC does not count `async(queue)` as a use of `queue`.
add_compile_options(-Wno-unused-but-set-parameter -Wno-unused-but-set-variable)

add_library(driver_probe STATIC probe.c)
target_link_libraries(driver_probe PUBLIC c_harness fake_cudart)
target_include_directories(driver_probe PUBLIC .)

add_library(driver_meter STATIC meter.c)
target_link_libraries(driver_meter PUBLIC driver_probe)

add_library(driver_regions STATIC regions.c)
acc_use_openacc(driver_regions)
target_link_libraries(driver_regions PRIVATE c_harness)

# add_driver_test(<name> ON <device>... [<option of acc_add_program>...])
#
# Any driver call that fails ends the test, because compute-sanitizer would count it as an error.
function(add_driver_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OPENMP;EXTENDED" "" "ON;MODES;LIBRARIES")
  if(NOT arg_MODES)
    set(arg_MODES linked)
  endif()
  set(options)
  foreach(option IN ITEMS OPENMP EXTENDED)
    if(arg_${option})
      list(APPEND options ${option})
    endif()
  endforeach()
  acc_add_program(${name} SOURCES ${name}.c HARNESS ${options} MODES ${arg_MODES}
    LIBRARIES driver_regions driver_probe ${arg_LIBRARIES})
  acc_add_cases(${name} DEVICES 4 ENV FAKE_CUDA_STRICT=2 ON ${arg_ON})
endfunction()

add_driver_test(thread_per_gpu ON fake gpu OPENMP MODES linked preloaded)
add_driver_test(device_choice ON fake)
add_driver_test(contexts ON fake gpu)
add_driver_test(ordering ON fake gpu LIBRARIES fake_cublas)
add_driver_test(pinned_memory ON fake gpu MODES preloaded)
add_driver_test(graphs ON fake gpu MODES preloaded)
add_driver_test(beside_cuda ON fake gpu MODES preloaded)
add_driver_test(scalars ON fake gpu)
add_driver_test(repeated_launches ON fake gpu)
add_driver_test(small_results ON fake gpu)
add_driver_test(stream_counts ON fake gpu)
add_driver_test(warm_launch ON fake LIBRARIES driver_meter)
add_driver_test(peer_copies ON fake EXTENDED)
add_driver_test(shared_memory ON fake EXTENDED)
add_driver_test(context_limits ON fake)
add_driver_test(optimized_images ON fake)
add_driver_test(large_copies ON fake EXTENDED)
add_driver_test(fork_and_restart ON fake gpu)

acc_add_program(fake_rules SOURCES fake_rules.c HARNESS MODES linked LIBRARIES driver_probe fake_cublas)
acc_add_cases(fake_rules DEVICES 4 ENV FAKE_CUDA_STRICT=0 ON fake)

acc_add_program(kernel_failures SOURCES kernel_failures.c HARNESS MODES linked
  LIBRARIES driver_regions driver_probe)
acc_add_cases(kernel_failures ON fake gpu)

acc_add_program(loading SOURCES loading.c HARNESS LIBRARIES driver_regions fake_headers DEPENDS stub_cuda)
acc_add_cases(loading ON fake gpu)

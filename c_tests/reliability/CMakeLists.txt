# Tests for long jobs. With ACC_TEST_STRESS set, each takes its long form. See docs/contributing/reliability.md.
if(ACC_GCC_VERSION LESS 10)
  return()
endif()
add_compile_definitions(_GNU_SOURCE)
# GCC does not count a directive's clause as a use of a variable.
add_compile_options(-Wno-unused-parameter -Wno-unused-variable -Wno-unused-but-set-parameter
  -Wno-unused-but-set-variable)
include_directories(.)
add_custom_target(reliability)

# add_reliability_program(<name> <option of acc_add_program>...) builds reliability_<name>.
function(add_reliability_program name)
  acc_add_program(reliability_${name} ${ARGN})
  add_dependencies(reliability reliability_${name})
endfunction()

# The model. The binary that is not linked with us also runs under libgomp.

add_reliability_program(model HARNESS MODES preloaded LIBRARIES fake_headers DEPENDS fake_cuda SOURCES
  model/compare.c model/devices.c model/main.c model/ordering.c model/rules.c model/steps.c present_dump.c)
set(model reliability_model LABELS reliability)
foreach(seed RANGE 1 2)
  acc_add_test(${model} NAME seed_${seed} ARGS ${seed} DEVICES 3 ON emulated fake gpu)
endforeach()
acc_add_test(${model} NAME one_device ARGS 3 ON fake)
acc_add_test(${model} NAME no_pool ARGS 4 DEVICES 2 ENV ACC_RS_POOL_LIMIT=0 ON fake gpu)
acc_add_test(${model} NAME little_pinned_memory ARGS 5 DEVICES 2
  ENV FAKE_CUDA_PINNED_LIMIT=512K ACC_RS_BUFFERSIZE=64K ON fake)
acc_add_test(${model} NAME portable ARGS 6 portable ON fake gpu)
if(EXISTS ${ACC_STAGE}/plugin/libgomp-plugin-nvptx.so.1)
  # libgomp counts on the driver to read pageable memory early.
  acc_add_test(${model} NAME portable_under_libgomp ARGS 6 libgomp ENV FAKE_CUDA_EAGER=1 FAKE_CUDA_STRICT=0
    NO_SANITIZER "libgomp probes the driver with calls that fail"
    THROUGH env LD_PRELOAD=plugin/libgomp-plugin-nvptx.so.1 ON fake gpu)
endif()

# Faults, threads, and the life of a process.

add_reliability_program(fault_sweep HARNESS EXTENDED SOURCES fault_sweep.c LIBRARIES fake_cudart)
acc_add_cases(reliability_fault_sweep DEVICES 2 LABELS reliability ON fake)

add_reliability_program(threads HARNESS EXTENDED SOURCES threads.c OPTIONS -pthread)
acc_add_cases(reliability_threads DEVICES 8 LABELS reliability ON emulated fake gpu)

add_reliability_program(exit HARNESS EXTENDED SOURCES exit.c OPTIONS -pthread)
add_reliability_program(static_objects HARNESS MODES linked SOURCES static_objects.cpp)
foreach(program IN ITEMS exit static_objects)
  acc_add_cases(reliability_${program} LABELS reliability ON emulated fake gpu)
endforeach()

add_reliability_program(lost_context HARNESS MODES linked SOURCES lost_context.c LIBRARIES fake_cudart)
acc_add_cases(reliability_lost_context LABELS reliability
  NO_SANITIZER "a failing call is the only way to learn of a loss" ON fake gpu)

acc_add_library(reliability_plugin ../plugin.c)
target_compile_definitions(reliability_plugin PRIVATE FACTOR=2)
target_link_libraries(reliability_plugin PRIVATE acc_rs)
add_executable(reliability_unloading.linked unloading.c)
target_link_libraries(reliability_unloading.linked PRIVATE ${CMAKE_DL_LIBS})
add_custom_target(reliability_unloading DEPENDS reliability_unloading.linked reliability_plugin)
add_dependencies(reliability reliability_unloading)
set_target_properties(reliability_unloading PROPERTIES ACC_MODES linked)
acc_add_test(reliability_unloading LABELS reliability ON emulated fake gpu)

add_executable(reliability_privileged.linked privileged.c)
target_link_libraries(reliability_privileged.linked PRIVATE ${CMAKE_DL_LIBS})
add_custom_target(reliability_privileged DEPENDS reliability_privileged.linked tool_a nvtx_injection)
add_dependencies(reliability reliability_privileged)
set_target_properties(reliability_privileged PROPERTIES ACC_MODES linked)
acc_add_test(reliability_privileged NAME control ARGS ordinary LABELS reliability ON emulated
  STDOUT "^privileged 0, trace 1, tool 1, injection 1$")
acc_add_test(reliability_privileged NAME takes_no_paths ARGS privileged LABELS reliability ON emulated
  STDOUT "^privileged 1, trace 0, tool 0, injection 0$")

# Scale.

add_library(many_kernels SHARED many_kernels.c)
target_link_libraries(many_kernels PRIVATE acc_rs)
add_reliability_program(scale HARNESS EXTENDED SOURCES scale.c present_dump.c
  LIBRARIES many_kernels fake_headers)
acc_add_cases(reliability_scale LABELS reliability ON emulated fake gpu)

add_reliability_program(mapping_cost NO_OFFLOAD MODES linked SOURCES mapping_cost.c)

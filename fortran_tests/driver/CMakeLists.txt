# Fortran tests that watch the CUDA driver, on four fake GPUs and, where that shows anything, on real ones.
if(NOT ACC_OFFLOAD)
  return()
endif()

add_module_library(cuda_bindings cuda_bindings.f90)
target_link_libraries(cuda_bindings PUBLIC driver_probe)

acc_add_program(thread_libraries SOURCES thread_libraries.f90 HARNESS OPENMP
  LIBRARIES cuda_bindings fake_cublas fake_cusparse)
acc_add_cases(thread_libraries DEVICES 4 ENV FAKE_CUDA_STRICT=2 ON fake)

acc_add_program(rank_contexts SOURCES rank_contexts.f90 HARNESS MPI EXTENDED LIBRARIES cuda_bindings)
acc_add_cases(rank_contexts DEVICES 4 RANKS 12 ENV FAKE_CUDA_STRICT=2 ON fake)

acc_add_program(small_card SOURCES small_card.f90 HARNESS MODES linked LIBRARIES cuda_bindings)
acc_add_cases(small_card DEVICES 4 ENV FAKE_CUDA_MEMORY=1G ON fake)

acc_add_program(warm_descriptors SOURCES warm_descriptors.f90 HARNESS MODES linked
  LIBRARIES cuda_bindings driver_meter)
acc_add_cases(warm_descriptors ENV FAKE_CUDA_STRICT=2 ON fake)

acc_add_program(descriptors_by_value SOURCES descriptors_by_value.f90 HARNESS MODES linked OPTIONS -O2
  LIBRARIES cuda_bindings driver_meter)
acc_add_cases(descriptors_by_value ENV FAKE_CUDA_STRICT=2 ON fake)

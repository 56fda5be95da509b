# Reductions from Fortran. c_tests/optimizer defines the function.
# GCC warns of its own temporaries where a dummy argument is reduced.
acc_add_reduction_matrix(fortran_reductions report.f90 reductions.F90
  OPTIONS -Wno-uninitialized -Wno-maybe-uninitialized)

# Regions of the kinds that applications have, against the host.
foreach(level IN ITEMS O0 O2 O3)
  # Otherwise GCC 16 for AArch64 cannot link a region with `exponent` or `fraction`.
  set(finite)
  if(level STREQUAL O0 AND CMAKE_Fortran_LIBRARY_ARCHITECTURE MATCHES aarch64)
    set(finite -ffinite-math-only)
  endif()
  acc_add_program(fortran_applications_${level} SOURCES applications.f90 HARNESS MODES preloaded
    OPTIONS -${level} ${finite} -Wno-uninitialized -Wno-maybe-uninitialized)
  acc_add_cases(fortran_applications_${level} ON gpu LABELS optimizer)
endforeach()

# The profile shows the gangs that are launched.
acc_add_program(loop_lengths SOURCES loop_lengths.f90 HARNESS MODES preloaded OPTIONS -O2)
acc_add_cases(loop_lengths ENV ACC_RS_PROFILE=1 ON simulated LABELS optimizer)

acc_add_program(last_iterations SOURCES last_iterations.f90 HARNESS MODES preloaded
  OPTIONS -O3 -Wno-uninitialized -Wno-maybe-uninitialized)
acc_add_cases(last_iterations ON gpu LABELS optimizer)
acc_add_test(last_iterations NAME whatever_gangs_are_asked_for CASE so_it_is_with_calls_and_in_three_dimensions
  ENV GOMP_OPENACC_DIM=64 ACC_RS_PROFILE=1 ON simulated LABELS optimizer
  STDERR " 64x1x32 .*last_iterations.f90:33 " " 1x1x32 .*last_iterations.f90:36 ")

# Programs that are linked as -gpu=managed links them.

set(sources ${PROJECT_SOURCE_DIR}/crates/cli/support/managed)
add_library(managed_heap STATIC ${sources}/malloc.c ${sources}/new.c)
target_compile_options(managed_heap PRIVATE -fPIC)
target_link_libraries(managed_heap PRIVATE acc_rs)
target_link_options(managed_heap INTERFACE -Wl,@${sources}/managed.options)

acc_add_program(managed_c SOURCES heap.c HARNESS OPENMP EXTENDED LIBRARIES managed_heap fake_headers)
acc_add_cases(managed_c DEVICES 2)
acc_add_program(managed_cxx SOURCES containers.cpp HARNESS EXTENDED LIBRARIES managed_heap)
acc_add_cases(managed_cxx)
acc_add_program(managed_own_new SOURCES own_new.cpp HARNESS EXTENDED LIBRARIES managed_heap)
acc_add_cases(managed_own_new ON emulated)
acc_add_program(managed_ranks SOURCES ranks.c HARNESS MPI EXTENDED LIBRARIES managed_heap)
acc_add_cases(managed_ranks RANKS 2 ON emulated gpu)

if(ACC_GCC_VERSION GREATER_EQUAL 10)
  acc_add_program(managed_fortran SOURCES types.f90 HARNESS EXTENDED LIBRARIES managed_heap)
  acc_add_cases(managed_fortran)
  acc_add_program(managed_regions SOURCES regions.cpp HARNESS REWRITTEN FRONT_END -Mmanaged LIBRARIES managed_heap)
  acc_add_cases(managed_regions)
endif()

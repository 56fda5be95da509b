# Reductions of every type, operator and shape, with the optimiser on and off.

# Adds <program>.ptx, which passes a matrix's PTX through the optimiser and ptxas.
function(acc_add_ptx_check program)
  if(ACC_OFFLOAD)
    add_test(NAME ${program}.ptx COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check-ptx
      ${ACC_RS_DIR}/examples/optimize_ptx ${PROJECT_SOURCE_DIR}/build/ptxas/bin/ptxas
      $<TARGET_FILE:${program}.preloaded>)
    set_tests_properties(${program}.ptx PROPERTIES SKIP_RETURN_CODE 77 LABELS optimizer)
  endif()
endfunction()

# acc_add_reduction_matrix(<name> <source>... [OPTIONS <flag>...])
#
# Builds <name>_O0 to <name>_O3 and adds their tests.
function(acc_add_reduction_matrix name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" OPTIONS)
  add_custom_target(${name})
  foreach(level IN ITEMS O0 O1 O2 O3)
    set(program ${name}_${level})
    # Integer sums and products wrap around, which makes them sensitive to every element.
    acc_add_program(${program} SOURCES ${arg_UNPARSED_ARGUMENTS} HARNESS MODES preloaded
      OPTIONS -${level} -fwrapv -g0 ${arg_OPTIONS})
    add_dependencies(${name} ${program})
    acc_add_test(${program} NAME optimized ON gpu LABELS optimizer)
    # GCC's own updates cost the square of the gangs, and its lock hangs in a long vector.
    # GCC 11's own code traps. Each of these holds under libgomp too.
    acc_add_test(${program} NAME unoptimized ON gpu GCC 12 ARGS --no-locks-in-long-vectors
      ENV ACC_RS_OPTIMIZE=0 GOMP_OPENACC_DIM=64 LABELS optimizer)
    acc_add_ptx_check(${program})
  endforeach()
  acc_add_test(${name}_O2 ON emulated LABELS optimizer)
endfunction()

acc_add_reduction_matrix(reductions reductions.c matrix.c edge_cases.c)

# What the other passes and the choice of geometry must get right.
foreach(level IN ITEMS O0 O2)
  acc_add_program(kernels_${level} SOURCES kernels.c HARNESS MODES preloaded OPTIONS -${level} LIBRARIES m)
  acc_add_cases(kernels_${level} ON fake gpu LABELS optimizer)
endforeach()
acc_add_program(long_vectors SOURCES long_vectors.c HARNESS MODES preloaded OPTIONS -O0 LIBRARIES m)
acc_add_cases(long_vectors ON gpu LABELS optimizer)

# Regions of the kinds that applications have, against the host.
foreach(level IN ITEMS O0 O1 O2 O3)
  acc_add_program(applications_${level} SOURCES applications.c HARNESS MODES preloaded OPTIONS -${level})
  acc_add_cases(applications_${level} ON gpu LABELS optimizer)
endforeach()
# As GCC 13 and later compile them by default.
acc_add_program(applications_unrolled SOURCES applications.c HARNESS MODES preloaded OPTIONS -O2 -funroll-loops)
acc_add_cases(applications_unrolled ON gpu LABELS optimizer)

# The maths against MPFR: its source on the host, and what the optimiser puts in a kernel on a GPU.
find_library(MPFR libmpfr.a)
find_library(GMP libgmp.a)
if(MPFR AND GMP)
  acc_add_program(maths SOURCES maths.c MODES preloaded OPTIONS -O2 LIBRARIES ${MPFR} ${GMP} m)
  acc_add_test(maths ON gpu LABELS optimizer)
  acc_add_program(maths_source SOURCES maths.c MODES preloaded NO_OFFLOAD
    OPTIONS -O2 -DON_HOST -ffp-contract=off -Wno-unused-function LIBRARIES ${MPFR} ${GMP} m)
  acc_add_test(maths_source ON host ARGS 5000 LABELS optimizer)
endif()

# GCC 12 can still write the kind of PTX that GCC 11 does, which cannot synchronise a warp.
if(ACC_OFFLOAD AND ACC_GCC_VERSION EQUAL 12)
  acc_add_program(reductions_old SOURCES reductions.c matrix.c edge_cases.c HARNESS MODES preloaded
    OPTIONS -O2 -fwrapv -g0)
  target_link_options(reductions_old.preloaded PRIVATE ${ACC_OFFLOAD_OPTION}-mptx=3.1)
  add_dependencies(reductions reductions_old)
  acc_add_ptx_check(reductions_old)
endif()

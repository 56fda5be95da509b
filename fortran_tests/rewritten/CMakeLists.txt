# Fortran that GCC alone rejects, gets wrong or runs on one thread.

if(ACC_GCC_VERSION LESS 12)
  return()
endif()

foreach(name IN ITEMS loops data spellings)
  acc_add_program(rewritten_fortran_${name} HARNESS REWRITTEN OPENMP SOURCES ${name}.f90)
  acc_add_cases(rewritten_fortran_${name} ON host emulated gpu)
endforeach()

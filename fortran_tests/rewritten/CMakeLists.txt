# Fortran that GCC alone rejects, gets wrong or runs on one thread. On the host it runs on the cores.

if(ACC_GCC_VERSION LESS 12)
  return()
endif()

foreach(name IN ITEMS loops data spellings)
  acc_add_program(rewritten_fortran_${name} HARNESS REWRITTEN OPENMP FRONT_END -Mmulticore SOURCES ${name}.f90)
  acc_add_cases(rewritten_fortran_${name} ENV ACC_NUM_CORES=3 ON host emulated gpu)
endforeach()

# gfortran 16 crashes on a `do concurrent` that calls a procedure with another, with or without us.
if(ACC_GCC_VERSION EQUAL 16)
  return()
endif()

acc_add_program(rewritten_concurrent HARNESS REWRITTEN SOURCES concurrent.f90)
acc_add_cases(rewritten_concurrent ON emulated)
acc_add_program(rewritten_stdpar HARNESS REWRITTEN FRONT_END -Mstdpar -Mmulticore SOURCES concurrent.f90)
acc_add_cases(rewritten_stdpar ENV ACC_NUM_CORES=3 ON host emulated gpu)

# C and C++ that GCC alone rejects, gets wrong or runs on one thread.

if(ACC_GCC_VERSION LESS 10)
  return()
endif()

foreach(source IN ITEMS loops.c data.c spellings.c classes.cpp)
  cmake_path(GET source STEM name)
  acc_add_program(rewritten_${name} HARNESS REWRITTEN OPENMP SOURCES ${source})
  acc_add_cases(rewritten_${name} ON host emulated gpu)
endforeach()

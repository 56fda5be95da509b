# C and C++ that GCC alone rejects, gets wrong or runs on one thread. On the host it runs on the cores.

if(ACC_GCC_VERSION LESS 10)
  return()
endif()

foreach(source IN ITEMS loops.c data.c spellings.c classes.cpp objects.cpp)
  cmake_path(GET source STEM name)
  acc_add_program(rewritten_${name} HARNESS REWRITTEN OPENMP FRONT_END -Mmulticore SOURCES ${source})
  acc_add_cases(rewritten_${name} ENV ACC_NUM_CORES=3 ON host emulated gpu)
endforeach()
acc_add_test(rewritten_loops CASE nests_branches_and_a_time_loop_keep_their_order NAME the_log_names_their_queue
  ENV ACC_RS_NOTIFY=1 ON emulated STDERR "launch .*, the queue for kernels regions$")

acc_add_program(rewritten_cores HARNESS REWRITTEN NO_OFFLOAD FRONT_END -Mmulticore=only SOURCES cores.c)
acc_add_cases(rewritten_cores ENV ACC_NUM_CORES=3 ON host)

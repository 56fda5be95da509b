# The simulator's reports on Fortran. c_tests/simulator has the functions.

if(NOT ACC_OFFLOAD OR ACC_GCC_VERSION LESS 11)
  return()
endif()

acc_add_mistakes(fortran_simulated_mistakes mistakes.F90)
set(second_array "or write the results to a second array")
acc_add_race(a_residual_with_no_reduction "lanes on norm" "reads: norm = norm" "writes: norm = norm" "a .reduction. clause")
acc_add_race(a_stencil_in_place "lanes on u" "reads: u.i, j. = u.i - 1" "writes: u.i, j. = u.i - 1" ${second_array})
acc_add_race(a_sweep_along_the_gangs "gangs on u" "writes: u.i, j. = u.i, j. " "reads: u.i, j. = u.i, j. " "another writes. Make that loop .seq")
acc_add_race(a_scatter_with_no_atomic "lanes on charge" "reads: charge.cell" "writes: charge.cell" "one element. Make the update .atomic")
acc_add_race(a_shared_column "gangs on column" "reads: v.i, j. = column" "writes: column.i. = u" "uses it. Make it .private")
acc_add_race(a_transpose_in_place "[a-z]+ on u" "reads: u.i, j. = u.j, i" "writes: u.i, j. = u.j, i" ${second_array})
acc_add_mistake(copyout_of_what_is_added_to STDERR "a read of v that nothing has written"
  "reads it at mistakes.F90:[0-9]+:  v.:, j. = v" "use .copy. or .copyin")
acc_add_mistake(a_stencil_that_passes_the_edge
  FAILS "reads u out of bounds at mistakes.F90:[0-9]+:  v.i, j. = u.i, j . 1" "at offset 32768")
acc_add_mistake(a_pointer_as_a_bound
  FAILS "reads shape%rows through a host pointer at mistakes.F90:[0-9]+:  do i = 1, shape%rows")
acc_add_mistake(an_update_of_some_rows FAILS "is only partly present" "section with gaps.* Name whole columns")

# The simulator's faults and reports. A report quotes its lines, so a pattern that has the right text
# has the right line. A bracket or a semicolon would upset a CMake list, so a dot stands for each.

# acc_add_mistakes(<name> <source>) builds <name> and <name>_mended, for the functions below.
macro(acc_add_mistakes name source)
  set(mistakes ${name})
  acc_add_program(${name} SOURCES ${source} HARNESS MODES preloaded)
  acc_add_program(${name}_mended SOURCES ${source} HARNESS MODES preloaded OPTIONS -DMENDED)
endmacro()

# acc_add_mistake(<case> <option>...) expects what the options say, and silence from the mended twin.
function(acc_add_mistake case)
  acc_add_test(${mistakes} CASE ${case} GCC 12 ON simulated ENV ACC_RS_CHECK=1 ${ARGN})
  acc_add_test(${mistakes}_mended CASE ${case} GCC 12 ON simulated ENV ACC_RS_CHECK=1 NO_STDERR .)
endfunction()

# acc_add_race(<case> <between and on> <one access> <the other> <remedy>) expects just that report.
function(acc_add_race case heading first second remedy)
  list(TRANSFORM first REPLACE "^([a-z ]+): " "^  gang [0-9].*lane [0-9]+ \\1 it at mistakes.[a-zF0-9]+:[0-9]+:  ")
  list(TRANSFORM second REPLACE "^([a-z ]+): " "^  gang [0-9].*lane [0-9]+ \\1 it at mistakes.[a-zF0-9]+:[0-9]+:  ")
  acc_add_mistake(${case} THROUGH bin/count-lines warning STDOUT "^matching lines: 1$"
    STDERR "^acc-rs: warning: a race between ${heading}, in the region at mistakes" ${first} ${second} ${remedy})
endfunction()

if(NOT ACC_OFFLOAD OR ACC_GCC_VERSION LESS 11)
  return()
endif()

acc_stage(compare-runs)
acc_add_program(simulator SOURCES behaviour.c HARNESS MODES linked)
acc_add_cases(simulator ON simulated)

acc_add_mistakes(simulated_mistakes mistakes.c)
acc_add_race(a_sum_with_no_reduction "lanes on total" "reads: total .= input" "writes: total .= input" "a .reduction. clause")
acc_add_race(a_maximum_with_no_reduction "gangs on largest" "writes: largest = input" "reads: if .input.i. > largest" "a .reduction. clause")
acc_add_race(a_histogram_with_no_atomic "lanes on bins" "reads: bins.input" "writes: bins.input" "one element. Make the update .atomic")
acc_add_race(a_shared_work_array "gangs on work" "reads: output.row. = work" "writes: work.k. = input" "uses it. Make it .private")
acc_add_race(a_running_sum "lanes on output" "reads: output.i. = output" "writes: output.i. = output" "another writes. Make that loop .seq")
acc_add_race(workers_that_shift_in_place "workers on input" "reads: input.i. = input" "writes: input.i. = input" "another writes. Make that loop .seq")
acc_add_race(a_counter_that_is_read_apart_from_its_update "lanes on next" "reads: slot = next" "atomically updates: .*atomic update" "atomic capture")
acc_add_race(a_region_with_no_loop_directive "gangs on input" "writes: input.i. .= 2" "reads: input.i. .= 2" "with a .loop. directive")
acc_add_race(a_region_with_many_gangs_and_no_loop "gangs on input" "writes: input.7. .= 3" "reads: input.7. .= 3" "Every gang runs all")
acc_add_race(a_search_that_any_iteration_may_answer "gangs on found" "writes: found = i" "writes: found = i" "make the write .atomic")
acc_add_race(a_row_sum_that_all_gangs_share "gangs on sum" "reads: output.row. = sum" "writes: .*reduction" "uses it. Make it .private")
acc_add_race(a_work_array_that_is_private_to_the_gang_alone "lanes on work" "writes: work.k. = input" "private to a gang" ".private. on the inner loop")
acc_add_mistake(a_private_array_that_is_half_set STDERR "a read of work that nothing has written"
  "reads it at mistakes.c:[0-9]+:  sum .= work" "^  It is private to a gang" "Set it before it is read")
acc_add_race(two_gang_loops_in_one_region "gangs on output" "writes: output.i. = 2" "reads: input.i. = output" "put them in separate regions")
acc_add_race(a_sum_into_one_element "lanes on output" "reads: output.2. .= input" "writes: output.2. .= input" "one element. Make the update .atomic")
acc_add_race(a_histogram_of_the_size_of_a_complex_number "lanes on halves" "reads: halves.input" "writes: halves.input" "one element. Make the update .atomic")
acc_add_race(a_complex_sum_with_no_reduction "lanes on total" "reads: total .= " "writes: total .= " "Give the loop a .reduction. clause")
acc_add_mistake(unwritten_values_that_reach_an_uploaded_array NO_STDERR "without uploading"
  STDERR "a read of input that nothing has written" "Of 16.* of output" "came from other data that nothing had written")
acc_add_mistake(a_private_bit_field_that_is_not_set STDERR "that nothing has written" "reads it at mistakes.c:[0-9]+:  return flags->kind")
acc_add_mistake(create_in_place_of_copyin STDERR "a read of input that nothing has written"
  "reads it at mistakes.c:[0-9]+:  output.i. = input.i. / 2" "use .copy. or .copyin")
acc_add_mistake(a_member_with_no_clause
  FAILS "writes field.values through a host pointer at mistakes.c:[0-9]+:  field.values.i. = i" "The kernel is a_member")
acc_add_mistake(a_loop_that_goes_one_too_far
  FAILS "lane 3 writes small out of bounds at mistakes.c:[0-9]+:  small.i. = 7" "2 bytes at offset 6.* mapped 6 B of small")
acc_add_mistake(an_address_that_outlives_its_data
  FAILS "reads input after its release at mistakes.c:[0-9]+:  output.i. = kept")

acc_add_mistakes(simulated_references references.cpp)
acc_add_mistake(a_reduction_on_a_reference NO_STDERR __acc_rs
  FAILS "variable of a reduction through a host pointer at references.cpp:[0-9]+:" "Reduce into a local variable")

# Registers programs with CTest. The list is in the staging folder and has no absolute path, so CTest
# also runs it from a copy of that folder, which is the GPU bundle.

set(ACC_TEST_LIST ${ACC_STAGE}/CTestTestfile.cmake)
file(WRITE ${ACC_TEST_LIST} "")
file(WRITE ${PROJECT_BINARY_DIR}/staged_tests.cmake "subdirs(stage)\n")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${PROJECT_BINARY_DIR}/staged_tests.cmake)

# acc_add_test(<program> [<option>...])
#
# Adds <program>[.<name>].<device>.<mode> for each device and mode, labelled with both.
#   CASE <case>      the program's first argument
#   NAME <name>      the test's name, where it is not that of the case
#   ON <device>...   any of host, emulated, fake and gpu (the default is these four), and simulated.
#                    Where there is no GPU, the simulator stands in for gpu
#   HARDWARE <reason>  why the simulator cannot stand in, after "the test"; it is skipped there
#   CALLS_CUDA       the simulator stands in under the fake driver, as for programs that link CUDA
#   DEVICES <n>      how many emulated, simulated or fake devices there are (the default is 1)
#   MODES <mode>...  fewer modes than the program was built in
#   ARGS <word>...   further arguments
#   ENV <NAME=value>...
#   RANKS <n>        run under mpirun
#   THROUGH <word>...  a command, such as a script from acc_stage, that is given the program to run
#   FAILS <regex>... expect exit status 1, an error from us, and these on stderr
#   STATUS <n>       expect this exit status
#   STDOUT, STDERR, NO_STDERR <regex>...   what some line must match, or none may
#   NO_SANITIZER <reason>   why compute-sanitizer cannot judge it; it is skipped there
#   GCC <n>          the oldest GCC that can build the case, and builds it right
#   LABELS <label>...
# A test passes by exit status 0 and is skipped by 77. It runs in the staging folder.
function(acc_add_test program)
  cmake_parse_arguments(PARSE_ARGV 1 arg CALLS_CUDA "CASE;NAME;DEVICES;RANKS;STATUS;NO_SANITIZER;HARDWARE;GCC"
    "ON;MODES;ARGS;ENV;THROUGH;FAILS;STDOUT;STDERR;NO_STDERR;LABELS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "acc_add_test(${program}) does not take ${arg_UNPARSED_ARGUMENTS}")
  endif()
  get_target_property(modes ${program} ACC_MODES)
  if(NOT modes OR arg_GCC GREATER ACC_GCC_VERSION)
    return()
  endif()
  if(arg_MODES)
    set(modes ${arg_MODES})
  endif()
  if(NOT DEFINED arg_ON)
    set(arg_ON host emulated fake gpu)
  endif()
  if(NOT ACC_OFFLOAD)
    list(REMOVE_ITEM arg_ON simulated fake gpu)
  endif()
  if(NOT DEFINED arg_NAME)
    set(arg_NAME ${arg_CASE})
  endif()
  if(DEFINED arg_FAILS)
    set(arg_STATUS 1)
    list(APPEND arg_STDERR "^acc-rs: error: " ${arg_FAILS})
  endif()
  if(DEFINED arg_STATUS)
    list(APPEND arg_LABELS expects_status)
  endif()

  set(options)
  get_target_property(links_cuda ${program} ACC_CALLS_CUDA)
  if(links_cuda OR arg_CALLS_CUDA)
    list(APPEND options --calls-cuda)
  endif()
  foreach(keyword IN ITEMS DEVICES RANKS STATUS NO_SANITIZER HARDWARE ENV STDOUT STDERR NO_STDERR)
    string(TOLOWER --${keyword} option)
    string(REPLACE _ - option ${option})
    foreach(value IN LISTS arg_${keyword})
      list(APPEND options ${option} "${value}")
    endforeach()
  endforeach()

  foreach(device IN LISTS arg_ON)
    foreach(mode IN LISTS modes)
      string(JOIN . test ${program} ${arg_NAME} ${device} ${mode})
      set(command bin/run-test --on ${device} ${options})
      if(mode STREQUAL preloaded)
        list(APPEND command --preload)
      endif()
      list(APPEND command -- ${arg_THROUGH} bin/${program}.${mode} ${arg_CASE} ${arg_ARGS})
      list(JOIN command "]==] [==[" words)
      file(APPEND ${ACC_TEST_LIST} "add_test(${test} bash [==[${words}]==])\n"
        "set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT ACC_TEST_NAME=${test}"
        " LABELS \"${device};${mode};${arg_LABELS}\")\n")
    endforeach()
  endforeach()
endfunction()

# acc_add_cases(<program> [<option>...])
#
# Calls acc_add_test for each case in the program's sources. A comment on the case's line holds
# its own options; an ON or DEVICES there replaces the one given here, where ON comes last.
#   CASE(absent_data_is_an_error) // ON emulated gpu FAILS "is not present"
#   case ('absent_data_is_an_error') ! ON emulated gpu FAILS "is not present"
function(acc_add_cases program)
  get_target_property(sources ${program} ACC_SOURCES)
  if(NOT sources)
    return()
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  cmake_parse_arguments(PARSE_ARGV 1 shared "" "" "ON")
  set(pattern "^ *(CASE\\(|case \\(')([a-z0-9_]+)'?\\) *(//|!)?(.*)$")
  foreach(source IN LISTS sources)
    file(STRINGS ${source} lines REGEX "${pattern}")
    foreach(line IN LISTS lines)
      string(REGEX MATCH "${pattern}" line "${line}")
      set(case ${CMAKE_MATCH_2})
      separate_arguments(own UNIX_COMMAND "${CMAKE_MATCH_4}")
      if(DEFINED shared_ON AND NOT "ON" IN_LIST own)
        list(APPEND own ON ${shared_ON})
      endif()
      acc_add_test(${program} CASE ${case} ${shared_UNPARSED_ARGUMENTS} ${own})
    endforeach()
  endforeach()
endfunction()

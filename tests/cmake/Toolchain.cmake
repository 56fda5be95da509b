# Finds what this GCC can do, and lays out the staging folder in which tests run.
#
# The staging folder has no absolute path in it but links, so a copy of it runs anywhere:
#   bin/   programs and scripts     lib/   libacc_rs.so and the tests' shared libraries
#   fake/  the fake libcuda.so.1

set(ACC_RS_DIR ${PROJECT_SOURCE_DIR}/target/release CACHE PATH "The folder with libacc_rs.so")
set(ACC_STAGE ${PROJECT_BINARY_DIR}/stage)
set(ACC_FAKE_DIR ${ACC_STAGE}/fake)

file(MAKE_DIRECTORY ${ACC_STAGE}/bin ${ACC_STAGE}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${ACC_STAGE}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${ACC_STAGE}/lib)
set(CMAKE_SKIP_RPATH ON)
# A GPU bundle may bring its own C library. This kind of path serves the libraries that a program loads too.
file(WRITE ${CMAKE_BINARY_DIR}/own-libc.options "--disable-new-dtags -rpath $ORIGIN/../libc\n")
add_link_options(LINKER:@${CMAKE_BINARY_DIR}/own-libc.options)

# acc_stage(<file>...) makes scripts or data available to tests as bin/<name>.
function(acc_stage)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${ACC_STAGE}/bin/${name} SYMBOLIC)
  endforeach()
endfunction()

acc_stage(${PROJECT_SOURCE_DIR}/scripts/run-test ${PROJECT_SOURCE_DIR}/scripts/clear-settings.sh)
file(CREATE_LINK ${ACC_RS_DIR}/libacc_rs.so ${ACC_STAGE}/lib/libacc_rs.so SYMBOLIC)
file(CREATE_LINK libacc_rs.so ${ACC_STAGE}/lib/libacc_rs.so.0 SYMBOLIC)

# What an installation has in lib/acc_rs for the front end.
set(ACC_HOOKS ${PROJECT_BINARY_DIR}/hooks)
file(MAKE_DIRECTORY ${ACC_HOOKS}/accel/nvptx-none)
foreach(compiler IN ITEMS cc1 cc1plus f951)
  file(CREATE_LINK ${ACC_RS_DIR}/acc-rs ${ACC_HOOKS}/${compiler} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/packaging/gcc.specs ${ACC_HOOKS}/gcc.specs SYMBOLIC)
foreach(file IN ITEMS packaging/mkoffload/accel/nvptx-none/mkoffload kernels/print.ptx)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${file} ${ACC_HOOKS}/accel/nvptx-none/${name} SYMBOLIC)
endforeach()

string(REGEX MATCH "^[0-9]+" ACC_GCC_VERSION ${CMAKE_C_COMPILER_VERSION})
add_compile_options(-O2 -g1 -Wall -Wextra -Werror)

execute_process(COMMAND ${CMAKE_C_COMPILER} -print-prog-name=accel/nvptx-none/mkoffload
  OUTPUT_VARIABLE mkoffload OUTPUT_STRIP_TRAILING_WHITESPACE)
if(IS_ABSOLUTE ${mkoffload})
  set(ACC_OFFLOAD ON)
else()
  set(ACC_OFFLOAD OFF)
  message(STATUS "GCC ${ACC_GCC_VERSION} has no nvptx offload compiler: host and emulated tests only")
endif()

# Only an offload image tells a runtime which globals are declared.
set(ACC_DECLARE_DEVICES host)
if(ACC_OFFLOAD)
  list(APPEND ACC_DECLARE_DEVICES emulated fake gpu)
endif()

# The prefix of an option for the offload compiler, as in ${ACC_OFFLOAD_OPTION}-misa=sm_35.
if(ACC_GCC_VERSION LESS 12)
  set(ACC_OFFLOAD_OPTION -foffload=nvptx-none=)
else()
  set(ACC_OFFLOAD_OPTION -foffload-options=nvptx-none=)
endif()

# Only MPI's C library is used: its ABI is the same from Open MPI 3 to 5, whatever compiled it.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS C)

# The fake CUDA driver and libraries, under the real ones' file names. See docs/contributing/fake-driver.md.

# For a program that only asks the fake driver questions, through fake_driver.h.
add_library(fake_headers INTERFACE)
target_include_directories(fake_headers INTERFACE include)

function(add_fake_library target name version)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PUBLIC fake_headers)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SUFFIX .so.${version} LIBRARY_OUTPUT_DIRECTORY ${ACC_FAKE_DIR})
endfunction()

file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.c)
add_fake_library(fake_cuda cuda 1 ${driver_sources})
set_target_properties(fake_cuda PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_options(fake_cuda PRIVATE -pthread LINKER:-z,nodelete)
target_link_libraries(fake_cuda PRIVATE ${CMAKE_DL_LIBS})
file(MAKE_DIRECTORY ${ACC_FAKE_DIR})
file(CREATE_LINK ${ACC_RS_DIR}/libfake_kernels.so ${ACC_FAKE_DIR}/libfake_kernels.so SYMBOLIC)

add_fake_library(fake_cudart cudart 13 toolkit/cudart.c)
target_link_libraries(fake_cudart PUBLIC fake_cuda)
add_fake_library(fake_cublas cublas 13 toolkit/cublas.c)
target_link_libraries(fake_cublas PUBLIC fake_cudart)
add_fake_library(fake_cusparse cusparse 12 toolkit/cusparse.c)
target_link_libraries(fake_cusparse PUBLIC fake_cudart)

# Any program may be run on the fake driver, so building one builds the driver too.
add_dependencies(acc_rs fake_cuda)

# Only under the name that the linker looks for, as in the toolkit.
add_library(stub_cuda MODULE toolkit/stub.c)
target_link_libraries(stub_cuda PRIVATE fake_headers)
set_target_properties(stub_cuda PROPERTIES OUTPUT_NAME cuda LIBRARY_OUTPUT_DIRECTORY ${ACC_STAGE}/lib/stubs)

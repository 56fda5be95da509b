# Builds the C, C++ and Fortran tests and the examples against a library that cargo has built.
cmake_minimum_required(VERSION 3.20)
project(acc_rs_tests LANGUAGES C CXX Fortran)

enable_testing()
include(tests/cmake/Toolchain.cmake)
include(tests/cmake/Programs.cmake)
include(tests/cmake/Tests.cmake)

foreach(folder IN ITEMS
    c_tests/support fortran_tests/support
    c_tests/fake_driver
    c_tests c_tests/driver c_tests/observe c_tests/optimizer c_tests/cli c_tests/reliability c_tests/managed
    c_tests/rewritten fortran_tests/rewritten c_tests/simulator fortran_tests/simulator
    fortran_tests fortran_tests/driver fortran_tests/observe fortran_tests/optimizer fortran_tests/nvidia
    examples)
  add_subdirectory(${folder})
endforeach()

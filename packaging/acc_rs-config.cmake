# find_package(acc_rs) defines the target acc_rs::acc_rs.
#
# Linking to it turns OpenACC on for a target's C, C++ and Fortran sources, and puts acc-rs's
# headers, modules and library ahead of GCC's own.

if(CMAKE_VERSION VERSION_LESS 3.18)
  set(acc_rs_FOUND FALSE)
  set(acc_rs_NOT_FOUND_MESSAGE "acc-rs needs CMake 3.18 or newer.")
  return()
endif()

foreach(_acc_rs_language IN ITEMS C CXX Fortran)
  set(_acc_rs_compiler CMAKE_${_acc_rs_language}_COMPILER)
  if(${_acc_rs_compiler}_LOADED AND NOT ${_acc_rs_compiler}_ID STREQUAL "GNU")
    set(acc_rs_FOUND FALSE)
    set(acc_rs_NOT_FOUND_MESSAGE
      "acc-rs serves programs built with GCC, but ${_acc_rs_compiler} is ${${_acc_rs_compiler}}.")
    return()
  endif()
endforeach()

if(NOT TARGET acc_rs::acc_rs)
  get_filename_component(_acc_rs_prefix "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
  get_filename_component(_acc_rs_prefix "${_acc_rs_prefix}/../../../.." ABSOLUTE)
  set(_acc_rs_flags -fopenacc "-specs=${_acc_rs_prefix}/lib/acc_rs/gcc.specs" "-B${_acc_rs_prefix}/lib/acc_rs/")

  add_library(acc_rs::acc_rs SHARED IMPORTED)
  set_target_properties(acc_rs::acc_rs PROPERTIES
    IMPORTED_LOCATION "${_acc_rs_prefix}/lib/libacc_rs.so.0"
    IMPORTED_SONAME libacc_rs.so.0
    INTERFACE_INCLUDE_DIRECTORIES "${_acc_rs_prefix}/include/acc_rs"
    INTERFACE_LINK_DIRECTORIES "${_acc_rs_prefix}/lib")
  foreach(_acc_rs_flag IN LISTS _acc_rs_flags)
    set_property(TARGET acc_rs::acc_rs APPEND PROPERTY
      INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:C,CXX,Fortran>:${_acc_rs_flag}>")
    set_property(TARGET acc_rs::acc_rs APPEND PROPERTY
      INTERFACE_LINK_OPTIONS "$<HOST_LINK:${_acc_rs_flag}>")
  endforeach()
endif()

foreach(_acc_rs_name IN ITEMS language compiler prefix flags)
  unset(_acc_rs_${_acc_rs_name})
endforeach()

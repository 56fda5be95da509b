# Builds OpenACC programs and shared libraries as users build them.

# acc_use_openacc(<target> [OPENMP] [NO_OFFLOAD]) gives a target GCC's flags for OpenACC.
function(acc_use_openacc target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OPENMP;NO_OFFLOAD" "" "")
  set(flags -fopenacc -fcf-protection=none -fno-stack-protector)
  if(ACC_OFFLOAD AND NOT arg_NO_OFFLOAD)
    list(APPEND flags -foffload=nvptx-none)
    target_link_options(${target} PRIVATE ${ACC_OFFLOAD_OPTION}-lm
      $<$<LINK_LANGUAGE:Fortran>:${ACC_OFFLOAD_OPTION}-lgfortran>)
  else()
    list(APPEND flags -foffload=disable)
  endif()
  if(arg_OPENMP)
    list(APPEND flags -fopenmp)
    target_link_options(${target} PRIVATE -B${PROJECT_SOURCE_DIR}/packaging/mkoffload)
  endif()
  target_compile_options(${target} PRIVATE ${flags})
  target_link_options(${target} PRIVATE ${flags})
  set_target_properties(${target} PROPERTIES
    Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${target}.modules)
endfunction()

# Linking to this puts libacc_rs ahead of libgomp. No program is relinked when the library changes.
add_library(acc_rs INTERFACE)
target_link_directories(acc_rs INTERFACE ${ACC_STAGE}/lib)
target_link_libraries(acc_rs INTERFACE -Wl,--push-state,--no-as-needed,-lacc_rs,--pop-state)

# acc_add_program(<name> SOURCES <file>... [<option>...])
#
# Compiles once, then links bin/<name>.linked with -lacc_rs and bin/<name>.preloaded without it.
# The target <name> builds both.
#   HARNESS      take `main` and the checks from c_tests/support or fortran_tests/support
#   OPENMP       OpenMP threads beside OpenACC
#   MPI          MPI's C library, and the module `mpi_ranks` for Fortran; not built without MPI
#   EXTENDED     our headers and Fortran modules in place of GCC's; implies MODES linked
#   REWRITTEN    through the front end; implies MODES linked
#   FRONT_END    the front end's own flags
#   NO_OFFLOAD   no GPU code
#   MODES        linked, preloaded or both (the default)
#   OPTIONS      further flags, for compiling and linking
#   LINK_OPTIONS further flags for linking
#   LIBRARIES    further libraries or targets
#   DEPENDS      targets that the program loads as it runs
function(acc_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HARNESS;OPENMP;MPI;EXTENDED;REWRITTEN;NO_OFFLOAD" ""
    "SOURCES;MODES;FRONT_END;OPTIONS;LINK_OPTIONS;LIBRARIES;DEPENDS")
  if(arg_MPI AND NOT MPI_C_FOUND)
    message(STATUS "No MPI: ${name} is not built")
    add_custom_target(${name})
    return()
  endif()

  if(NOT arg_MODES)
    set(arg_MODES linked)
    if(NOT arg_EXTENDED AND NOT arg_REWRITTEN)
      list(APPEND arg_MODES preloaded)
    endif()
  endif()
  set(language c)
  if(arg_SOURCES MATCHES "\\.[fF](90)?(;|$)")
    set(language fortran)
  endif()
  set(libraries ${arg_LIBRARIES} m ${CMAKE_DL_LIBS})
  foreach(part IN ITEMS HARNESS MPI EXTENDED)
    if(arg_${part})
      string(TOLOWER ${language}_${part} library)
      list(PREPEND libraries ${library})
    endif()
  endforeach()
  set(openacc_options)
  foreach(option IN ITEMS OPENMP NO_OFFLOAD)
    if(arg_${option})
      list(APPEND openacc_options ${option})
    endif()
  endforeach()

  if(arg_REWRITTEN)
    list(APPEND arg_OPTIONS -B${ACC_HOOKS}/)
    set_property(SOURCE ${arg_SOURCES} APPEND PROPERTY OBJECT_DEPENDS ${ACC_RS_DIR}/acc-rs)
  endif()

  add_library(${name}.objects OBJECT ${arg_SOURCES})
  acc_use_openacc(${name}.objects ${openacc_options})
  target_compile_options(${name}.objects PRIVATE ${arg_OPTIONS})
  if(arg_FRONT_END)
    target_compile_options(${name}.objects PRIVATE -specs=${ACC_HOOKS}/gcc.specs ${arg_FRONT_END})
  endif()
  target_link_libraries(${name}.objects PRIVATE ${libraries})
  if(arg_EXTENDED AND language STREQUAL fortran)
    # CMake does not see that an object library uses another target's modules.
    file(GLOB modules ${PROJECT_SOURCE_DIR}/include/*.[fF]90 ${PROJECT_SOURCE_DIR}/include/*.inc)
    set_source_files_properties(${arg_SOURCES} PROPERTIES OBJECT_DEPENDS "${modules}")
  endif()

  list(TRANSFORM arg_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/]")
  add_custom_target(${name})
  set_target_properties(${name} PROPERTIES ACC_MODES "${arg_MODES}" ACC_SOURCES "${arg_SOURCES}")
  if(arg_LIBRARIES MATCHES "fake_|driver_probe|cuda_bindings")
    set_target_properties(${name} PROPERTIES ACC_CALLS_CUDA ON)
  endif()
  foreach(mode IN LISTS arg_MODES)
    add_executable(${name}.${mode} $<TARGET_OBJECTS:${name}.objects>)
    acc_use_openacc(${name}.${mode} ${openacc_options})
    target_link_options(${name}.${mode} BEFORE PRIVATE -no-pie ${arg_OPTIONS} ${arg_LINK_OPTIONS})
    target_link_libraries(${name}.${mode} PRIVATE $<$<STREQUAL:${mode},linked>:acc_rs> ${libraries})
    add_dependencies(${name} ${name}.${mode} ${arg_DEPENDS})
  endforeach()
endfunction()

# acc_add_library(<name> <source>...) builds lib/lib<name>.so, with GPU code of its own.
function(acc_add_library name)
  add_library(${name} SHARED ${ARGN})
  acc_use_openacc(${name})
  # GCC's table of offloaded functions is read-only data that needs relocating.
  target_link_options(${name} PRIVATE LINKER:-z,notext)
endfunction()

# What EXTENDED and MPI give a C program.
add_library(c_extended INTERFACE)
target_include_directories(c_extended INTERFACE ${PROJECT_SOURCE_DIR}/include)
add_library(c_mpi INTERFACE)
if(MPI_C_FOUND)
  # -fPIC avoids copy relocations, which would fix the sizes of this MPI's objects in the program.
  target_compile_options(c_mpi INTERFACE -fPIC)
  target_link_libraries(c_mpi INTERFACE MPI::MPI_C)
endif()

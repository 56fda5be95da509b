# Rank binding, the rewrites for source from NVIDIA's compilers, and the examples that users build
# against an installation. packaging/tests builds those examples again, with their own build files.

set(examples ${PROJECT_SOURCE_DIR}/examples)

acc_add_program(binding SOURCES binding.c HARNESS MODES linked LIBRARIES fake_cudart)
acc_add_cases(binding ON fake)

acc_add_program(from_nvidia_c SOURCES from_nvidia.c HARNESS OPENMP EXTENDED)
acc_add_cases(from_nvidia_c DEVICES 2 ON emulated gpu)
acc_add_program(from_nvidia_fortran SOURCES from_nvidia.f90 HARNESS EXTENDED)
acc_add_cases(from_nvidia_fortran ON emulated gpu)

acc_add_program(streams_cublas SOURCES ${examples}/streams_cublas/streams_cublas.c OPENMP
  OPTIONS -I${CMAKE_CURRENT_SOURCE_DIR}/toolkit LIBRARIES fake_cublas)
set(right "^streams_cublas: 0 wrong results")
acc_add_test(streams_cublas ON fake DEVICES 2 STDOUT ${right} "thread 3 used device 1")
acc_add_test(streams_cublas ON gpu STDOUT ${right} "thread 3 used device [0-9], a GPU")
acc_add_test(streams_cublas NAME checked MODES linked ON fake gpu ENV ACC_RS_CHECK=1 STDOUT ${right} NO_STDERR .)

# MPI's module files suit only some versions of gfortran.
find_package(MPI QUIET COMPONENTS Fortran)
if(MPI_Fortran_FOUND AND MPI_Fortran_HAVE_F90_MODULE)
  acc_add_program(mpi_halo SOURCES ${examples}/mpi_halo/mpi_halo.f90
    OPTIONS -fPIC LINK_OPTIONS LINKER:--as-needed LIBRARIES MPI::MPI_Fortran)
  set(right "ranks, 0 cells differ")
  acc_add_test(mpi_halo NAME shared ON emulated fake DEVICES 2 RANKS 12 ENV ACC_RS_BIND=shared
    STDOUT "12 ${right}" "rank 10 ran on emulated device 0" "rank 11 ran on emulated device 1")
  acc_add_test(mpi_halo NAME exclusive ON emulated fake DEVICES 2 RANKS 12 ENV ACC_RS_BIND=exclusive
    STDOUT "12 ${right}" "rank 0 ran on emulated device 0" "rank 1 ran on emulated device 1"
      "rank 2 ran on the host" "rank 11 ran on the host")
  acc_add_test(mpi_halo NAME checked ON emulated MODES linked RANKS 3 ENV ACC_RS_CHECK=1
    STDOUT "3 ${right}" NO_STDERR acc-rs)
  acc_add_test(mpi_halo NAME shared ON gpu MODES linked RANKS 4
    ENV ACC_RS_BIND=shared CUDA_VISIBLE_DEVICES=0
    STDOUT "4 ${right}" "rank 0 ran on GPU 0" "rank 3 ran on GPU 0")
  acc_add_test(mpi_halo NAME exclusive ON gpu MODES preloaded RANKS 4
    ENV ACC_RS_BIND=exclusive CUDA_VISIBLE_DEVICES=0
    STDOUT "4 ${right}" "rank 0 ran on GPU 0" "rank 1 ran on the host")
endif()

# The program `command` is `acc-rs`, which finds the library in the staging folder's lib.
file(CREATE_LINK ${ACC_RS_DIR}/acc-rs ${ACC_STAGE}/bin/command.linked SYMBOLIC)
add_custom_target(command DEPENDS fake_cuda)
set_target_properties(command PROPERTIES ACC_MODES linked)
acc_add_test(command CASE info ON fake DEVICES 3 ENV ACC_RS_BIND=shared SLURM_LOCALID=5
  STDOUT "driver +CUDA Driver 13.0" "GPU 2 .* GiB, compute capability 9.0" "default device +GPU 2")
acc_add_test(command CASE info ON simulated STDOUT "default device +simulated device 0")
acc_add_test(command CASE info HARDWARE "describes a real one" ON gpu STDOUT "GPU 0 +NVIDIA .* GiB" "default device +GPU 0")
acc_add_test(command CASE info NAME hidden_gpu HARDWARE "hides a real one" ON gpu ENV CUDA_VISIBLE_DEVICES=-1
  NO_SANITIZER "finding no GPU is a failing call"
  STDOUT "no GPU  +[a-zA-Z]" "default device +the host")
acc_add_test(command CASE run ON gpu ARGS --profile bin/heat.preloaded STDERR "ran on (GPU|simulated device) 0")

# The program `python` is import_order.py. The example's files are copied, not linked, because they
# look for their library beside themselves.
set(folder ${ACC_STAGE}/python_ctypes)
foreach(script IN ITEMS kernels.py with_arrays.py with_pytorch.py)
  configure_file(${examples}/python_ctypes/${script} ${folder}/${script} COPYONLY)
endforeach()
configure_file(import_order.py ${ACC_STAGE}/bin/python.linked COPYONLY)
acc_add_library(python ${examples}/python_ctypes/kernels.c)
target_link_libraries(python PRIVATE acc_rs)
set_target_properties(python PROPERTIES
  OUTPUT_NAME kernels LIBRARY_OUTPUT_DIRECTORY ${folder} ACC_MODES linked)

acc_add_test(python NAME alone ON host ARGS with_arrays.py STDOUT "right result on the host")
acc_add_test(python NAME after_libgomp ON emulated ARGS libgomp with_arrays.py
  STDOUT "right result on an emulated device")
acc_add_test(python NAME before_libgomp ON emulated ARGS kernels libgomp with_arrays.py
  STDOUT "right result on an emulated device")
acc_add_test(python NAME checked ON emulated ARGS with_arrays.py ENV ACC_RS_CHECK=1
  STDOUT "right result on an emulated device" NO_STDERR .)
acc_add_test(python NAME after_pytorch HARDWARE "needs a CUDA library" ON gpu ARGS torch kernels with_pytorch.py
  STDOUT "share the GPU")
acc_add_test(python NAME before_pytorch HARDWARE "needs a CUDA library" ON gpu ARGS kernels torch with_pytorch.py
  STDOUT "share the GPU")

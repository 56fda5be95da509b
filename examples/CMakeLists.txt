# The examples check their own results, so each is a test too.

acc_add_program(heat SOURCES heat/main.c heat/slab.c)
set_source_files_properties(heat/main.c PROPERTIES COMPILE_OPTIONS -fopenmp)
acc_add_test(heat ON host ARGS 3 STDOUT "slab 2 ran on the host")
acc_add_test(heat ON emulated fake DEVICES 4 STDOUT "slab 3 ran on emulated device 3")
acc_add_test(heat ON gpu STDOUT "slab 0 ran on GPU 0")
acc_add_test(heat NAME four_threads ON gpu ARGS 4 STDOUT "slab 3 ran on GPU")

acc_add_program(poisson SOURCES poisson.f90)
acc_add_test(poisson ON host STDOUT "ran on the host")
acc_add_test(poisson ON emulated fake STDOUT "ran on an emulated device")
acc_add_test(poisson ON gpu STDOUT "ran on a GPU")

# The data checker has nothing to say about them, and the demo's timeline is well formed.
acc_add_test(heat NAME checked MODES linked ON emulated gpu DEVICES 4 ARGS 4 ENV ACC_RS_CHECK=1 NO_STDERR .)
acc_add_test(poisson NAME checked MODES linked ON emulated gpu ENV ACC_RS_CHECK=1 NO_STDERR .)
acc_add_test(heat NAME traced MODES linked ON emulated fake gpu DEVICES 4 ARGS 4
  THROUGH python3 bin/check_trace.py
  STDOUT "^(GPU|(em|sim)ulated device) 0, queue [0-9]+: kernel slab.c:[0-9]+ " " launches, 0 without a kernel$")

# docs/worked-port.md builds it through the wrappers, and has a test of its own.
acc_add_program(plate SOURCES plate/plate.f90 REWRITTEN)
acc_add_test(plate ON host emulated gpu ARGS 64 100 STDOUT "band: 3630 234 122 110$" "change: 0.242137$")

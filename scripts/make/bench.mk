# The benchmark: the same binaries under libgomp and under us. docs/performance.md has the method.
#
#   make bench OPTIONS='--one-core --json build/one-core.json'

BENCH := build/bench
BENCH_FLAGS := -O2 -g1 -Wall -Wextra -Werror -fcf-protection=none -fno-stack-protector
BENCH_OPENACC := $(BENCH_FLAGS) -fopenacc -foffload=nvptx-none
BENCH_PROGRAMS := $(addprefix $(BENCH)/bin/,overhead reduction conjugate_gradient stencil pipeline loops simulated)
BENCH_SOLVERS := $(addprefix $(BENCH)/bin/,solver_managed solver_with_clauses)
BENCH_LOOPS := $(addprefix $(BENCH)/bin/,loops_rebuilt loops_fortran loops_fortran_rebuilt)
BENCH_CORES := $(addprefix $(BENCH)/bin/,relaxation_multicore relaxation_openmp)

.PHONY: bench bench-programs bench-pack bench-runner-test bench-simulator

bench: library bench-programs ## Compare our speed with libgomp's; needs a GPU
	python3 -m bench run --folder $(BENCH) --library $(LIB_DIR)/libacc_rs.so $(OPTIONS)

bench-simulator: library $(BENCH)/bin/simulated ## Time the simulator and its checker
	python3 -m bench.simulator $(BENCH)/bin/simulated $(LIB_DIR)/libacc_rs.so

$(BENCH)/bin/simulated: BENCH_OPENACC += -foffload-options=-lm

bench-programs: $(BENCH_PROGRAMS) $(BENCH_SOLVERS) $(BENCH_LOOPS) $(BENCH_CORES)
	scripts/copy-gcc-libraries $(CC) $(BENCH)/lib

bench-pack: bench-programs ## Pack the benchmark for a GPU node, as build/bench.tar.xz
	tar --exclude=__pycache__ --transform='s,^,bench/,' -I 'xz -3' -cf build/bench.tar.xz \
	    bench -C $(BENCH) bin lib

$(BENCH)/objects/%.o: bench/programs/%.c $(wildcard bench/programs/*.h) | compilers
	@mkdir -p $(@D)
	$(CC) $(BENCH_OPENACC) -c $< -o $@

$(BENCH)/objects/%.o: bench/programs/%.f90 | compilers
	@mkdir -p $(@D)
	$(FC) $(BENCH_OPENACC) -J$(@D) -c $< -o $@

$(BENCH)/objects/team.o: BENCH_OPENACC := $(BENCH_FLAGS) -fopenmp -foffload=disable
$(BENCH)/bin/overhead: $(BENCH)/objects/team.o
$(addprefix $(BENCH)/bin/,conjugate_gradient stencil pipeline): $(BENCH)/objects/start_gpu.o

$(BENCH_PROGRAMS): $(BENCH)/bin/%: $(BENCH)/objects/%.o $(BENCH)/objects/harness.o
	@mkdir -p $(@D)
	$(if $(filter stencil,$*),$(FC),$(CC)) $(BENCH_OPENACC) -no-pie $^ -foffload-options=-lm -lm -o $@

$(BENCH)/bin/loops_rebuilt: bench/programs/loops.c bench/programs/loops.h $(BENCH)/objects/harness.o $(BENCH)/prefix/bin/acc-rs
	@mkdir -p $(@D)
	$(BENCH)/prefix/bin/acc-rs cc -O2 $< $(BENCH)/objects/harness.o -lm -o $@

FORTRAN_LOOPS := bench/programs/loops_fortran.F90 $(addprefix $(BENCH)/objects/,loops_fortran_main.o harness.o)

$(BENCH)/bin/loops_fortran: $(FORTRAN_LOOPS)
	@mkdir -p $(@D) $(BENCH)/objects/$(@F)
	$(FC) $(BENCH_OPENACC) -J$(BENCH)/objects/$(@F) -no-pie $^ -foffload-options=-lm -o $@

$(BENCH)/bin/loops_fortran_rebuilt: $(FORTRAN_LOOPS) $(BENCH)/prefix/bin/acc-rs
	@mkdir -p $(@D) $(BENCH)/objects/$(@F)
	$(BENCH)/prefix/bin/acc-rs fc -O2 -J$(BENCH)/objects/$(@F) $(FORTRAN_LOOPS) -o $@

# What -gpu=managed adds to a link.
$(BENCH)/bin/solver_managed: SOLVER_FLAGS := -DMANAGED crates/cli/support/managed/malloc.c -Wl,@crates/cli/support/managed/managed.options -L$(LIB_DIR) -lacc_rs
$(BENCH)/bin/solver_managed: crates/cli/support/managed/malloc.c | library

$(BENCH_SOLVERS): bench/programs/solver.F90 $(BENCH)/objects/harness.o
	@mkdir -p $(@D)
	$(FC) $(BENCH_OPENACC) -no-pie $< $(BENCH)/objects/harness.o $(SOLVER_FLAGS) -o $@

$(BENCH)/prefix/bin/acc-rs: library compilers
	packaging/lay-out $(LIB_DIR)/libacc_rs.so $(LIB_DIR)/acc-rs $(BENCH)/prefix

$(BENCH)/bin/relaxation_multicore: bench/programs/relaxation.F90 $(BENCH)/objects/harness.o $(BENCH)/prefix/bin/acc-rs
	@mkdir -p $(@D)
	$(BENCH)/prefix/bin/acc-rs fc -acc=multicore $(BENCH_FLAGS) $(wordlist 1,2,$^) -o $@

# The wrappers align loops too. Without that, where a loop happens to lie decides which program is faster.
$(BENCH)/bin/relaxation_openmp: bench/programs/relaxation.F90 $(BENCH)/objects/harness.o
	@mkdir -p $(@D)
	$(FC) -fopenmp -foffload=disable -no-pie -falign-loops=32 $(BENCH_FLAGS) $^ -o $@

ci: bench-runner-test bench-programs

bench-runner-test:
	python3 -m unittest --quiet bench.test_verdicts

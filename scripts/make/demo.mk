# The demo: two programs built by plain GCC and run on acc-rs in both ways, then one from its source.

DEMO := build/demo
DEMO_FLAGS := -O2 -Wall -Wextra -Werror -fcf-protection=none -fno-stack-protector
DEMO_ACC := -fopenacc -foffload=nvptx-none
DEMO_DEVICES := $(if $(wildcard /dev/nvidiactl /dev/dxg),,ACC_RS_EMULATE=4)

.PHONY: demo

demo: library compilers ## Solve a heat problem on every GPU or on emulated devices, and port another
	@mkdir -p $(DEMO)
	$(CC) $(DEMO_FLAGS) -fopenmp -c examples/heat/main.c -o $(DEMO)/main.o
	$(CC) $(DEMO_FLAGS) $(DEMO_ACC) -c examples/heat/slab.c -o $(DEMO)/slab.o
	$(FC) $(DEMO_FLAGS) $(DEMO_ACC) -c examples/poisson.f90 -o $(DEMO)/poisson.o
	@printf '\n== Unchanged programs, with LD_PRELOAD\n'
	$(CC) $(DEMO_ACC) -no-pie $(DEMO)/main.o $(DEMO)/slab.o -lm -o $(DEMO)/heat
	$(FC) $(DEMO_ACC) -no-pie $(DEMO)/poisson.o -o $(DEMO)/poisson
	$(DEMO_DEVICES) LD_PRELOAD=$(LIB_DIR)/libacc_rs.so $(DEMO)/heat
	$(DEMO_DEVICES) LD_PRELOAD=$(LIB_DIR)/libacc_rs.so $(DEMO)/poisson
	@printf '\n== The same objects, linked with -lacc_rs\n'
	$(CC) $(DEMO_ACC) -no-pie $(DEMO)/main.o $(DEMO)/slab.o -L$(LIB_DIR) -lacc_rs -lm -o $(DEMO)/heat-linked
	$(FC) $(DEMO_ACC) -no-pie $(DEMO)/poisson.o -L$(LIB_DIR) -lacc_rs -o $(DEMO)/poisson-linked
	$(DEMO_DEVICES) LD_LIBRARY_PATH=$(LIB_DIR)$(addprefix :,$(LD_LIBRARY_PATH)) $(DEMO)/heat-linked
	$(DEMO_DEVICES) LD_LIBRARY_PATH=$(LIB_DIR)$(addprefix :,$(LD_LIBRARY_PATH)) $(DEMO)/poisson-linked
	@printf '\n== Source and Makefile for nvfortran, checked for races on a simulated GPU\n'
	@FC='$(FC)' packaging/lay-out $(LIB_DIR)/libacc_rs.so $(LIB_DIR)/acc-rs $(DEMO)/prefix
	@cp -R examples/plate $(DEMO)
	ACC_RS_FC='$(FC)' $(MAKE) --no-print-directory -C $(DEMO)/plate FC=../prefix/bin/acc-rs-fc
	$(DEMO)/prefix/bin/acc-rs run --simulate 1 --check $(DEMO)/plate/plate 64 100

# Written for NVIDIA's compilers. With acc-rs: make FC=acc-rs-fc

FC = nvfortran
FFLAGS = -fast -acc=gpu -gpu=cc80,cc90,lineinfo -Minfo=accel

plate: plate.f90
	$(FC) $(FFLAGS) $< -o $@

plate_cuda: plate.cu
	nvcc -O3 -arch=native $< -o $@

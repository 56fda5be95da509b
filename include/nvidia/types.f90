! The names that all of NVIDIA's modules share, iso_c_binding's among them.
module acc_rs_cuda_types
  use, intrinsic :: iso_c_binding
  use openacc_cuda_kinds
  implicit none

  integer, parameter :: cuda_count_kind = c_size_t, cuda_event_kind = c_intptr_t

  integer(c_int), parameter :: CUDA_R_32F = 0, CUDA_R_64F = 1, CUDA_R_16F = 2, CUDA_R_8I = 3, CUDA_C_32F = 4, &
    CUDA_C_64F = 5, CUDA_C_16F = 6, CUDA_C_8I = 7, CUDA_R_8U = 8, CUDA_C_8U = 9, CUDA_R_32I = 10, &
    CUDA_C_32I = 11, CUDA_R_32U = 12, CUDA_C_32U = 13, CUDA_R_16BF = 14, CUDA_C_16BF = 15
end module

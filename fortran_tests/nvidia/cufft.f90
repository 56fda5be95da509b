! cuFFT's plans and transforms, on waves whose spectrum is known.
program cufft_module
  use checks
  use cudafor
  use cufft
  use managed_arrays
  use openacc
  implicit none
  integer, parameter :: n = 64
  real(c_double), parameter :: pi = acos(-1d0)
  complex(c_double), pointer :: z(:)
  integer(c_int) :: plan
  integer(c_size_t) :: bytes
  integer :: i

  call c_f_pointer(managed(16 * n), z, [n])
  select case (case_name())
  case ('each_shape_is_planned')
    call ok(cufftPlan1d(plan, n, CUFFT_Z2Z, 1), 'cufftPlan1d')
    call transform_a_wave(n, 1)
    call ok(cufftPlan2d(plan, 4, 16, CUFFT_Z2Z), 'cufftPlan2d')
    call transform_a_wave(16, 1)
    call ok(cufftPlan3d(plan, 2, 4, 8, CUFFT_Z2Z), 'cufftPlan3d')
    call transform_a_wave(8, 1)
    call ok(cufftPlanMany(plan, 1, 16, 16, 1, 16, 16, 1, 16, CUFFT_Z2Z, 4), 'cufftPlanMany')
    call transform_a_wave(16, 4)
  case ('each_shape_is_made_with_a_work_area')
    call begin(cufftEstimate1d(n, CUFFT_Z2Z, 1, bytes))
    call end(cufftMakePlan1d(plan, n, CUFFT_Z2Z, 1, bytes), n, 1)
    call begin(cufftEstimate2d(4, 16, CUFFT_Z2Z, bytes))
    call end(cufftMakePlan2d(plan, 4, 16, CUFFT_Z2Z, bytes), 16, 1)
    call begin(cufftEstimate3d(2, 4, 8, CUFFT_Z2Z, bytes))
    call end(cufftMakePlan3d(plan, 2, 4, 8, CUFFT_Z2Z, bytes), 8, 1)
    call begin(cufftEstimateMany(2, [4, 8], c_null_ptr, 1, 0, c_null_ptr, 1, 0, CUFFT_Z2Z, 2, bytes))
    call end(cufftMakePlanMany(plan, 2, [4, 8], c_null_ptr, 1, 0, c_null_ptr, 1, 0, CUFFT_Z2Z, 2, bytes), 8, 2)
  case ('each_type_goes_there_and_back')
    call go_there_and_back()
  case default
    call unknown_case()
  end select
  call check_placement()

contains

  ! One period along the fastest extent has one peak in each of the transforms.
  subroutine transform_a_wave(period, batch)
    integer, intent(in) :: period, batch
    z = [(exp(cmplx(0, 2 * pi * i / period, c_double)), i = 0, n - 1)]
    call finish(cufftExecZ2Z(plan, z, z, CUFFT_FORWARD), 'cufftExecZ2Z')
    call check(all(abs(z - [(merge(n / batch, 0, mod(i, n / batch) == 1), i = 0, n - 1)]) < 1d-10), 'the peaks are right')
    call ok(cufftDestroy(plan), 'cufftDestroy')
  end subroutine

  subroutine begin(estimate)
    integer(c_int), intent(in) :: estimate
    call ok(estimate, 'the estimate')
    call check(0 <= bytes .and. bytes < 2**20, 'a small transform needs little room')
    call ok(cufftCreate(plan), 'cufftCreate')
    call ok(cufftSetAutoAllocation(plan, 0), 'cufftSetAutoAllocation')
  end subroutine

  subroutine end(making, period, batch)
    integer(c_int), intent(in) :: making
    integer, intent(in) :: period, batch
    integer(c_size_t) :: again
    call ok(making, 'making the plan')
    call ok(cufftGetSize(plan, again), 'cufftGetSize')
    call check(again == bytes, 'the plan keeps its size')
    call ok(cufftSetWorkArea(plan, acc_malloc(bytes + 1)), 'cufftSetWorkArea')
    call transform_a_wave(period, batch)
  end subroutine

  integer(c_int) function planned(type)
    integer(c_int), intent(in) :: type
    call ok(cufftPlan1d(planned, n, type, 1), 'cufftPlan1d')
    call ok(cufftSetStream(planned, acc_get_cuda_stream(acc_async_sync)), 'cufftSetStream')
  end function

  subroutine go_there_and_back()
    real(c_double) :: wave(n), doubles(n)
    real(c_float) :: singles(n)
    complex(c_double) :: long(n)
    complex(c_float) :: short(n), spike(n)
    call ok(cufftGetVersion(plan), 'cufftGetVersion')
    call check(plan >= 10000, 'there is a version')
    wave = [(cos(2 * pi * i / n), i = 0, n - 1)]
    doubles = wave
    singles = real(wave, c_float)
    spike = 0
    spike(2) = 1
    !$acc data copy(doubles, singles, spike) create(long, short)
    !$acc host_data use_device(doubles, singles, spike, long, short)
    call ok(cufftExecD2Z(planned(CUFFT_D2Z), doubles, long), 'cufftExecD2Z')
    call ok(cufftExecZ2D(planned(CUFFT_Z2D), long, doubles), 'cufftExecZ2D')
    call ok(cufftExecR2C(planned(CUFFT_R2C), singles, short), 'cufftExecR2C')
    call ok(cufftExecC2R(planned(CUFFT_C2R), short, singles), 'cufftExecC2R')
    call ok(cufftExecC2C(planned(CUFFT_C2C), spike, spike, CUFFT_INVERSE), 'cufftExecC2C')
    !$acc end host_data
    !$acc end data
    call check(all(abs(doubles - n * wave) < 1d-10), 'the doubles came back scaled')
    call check(all(abs(singles - n * wave) < 1d-3), 'the singles came back scaled')
    call check(all(abs(spike%re - wave) < 1d-5) .and. spike(2)%im > 0, 'the spike became a wave')
  end subroutine
end program

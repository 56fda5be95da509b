! cuRAND's generators, by the moments of what they give.
program curand_module
  use checks
  use curand
  use managed_arrays
  use openacc
  implicit none
  integer, parameter :: n = 2**16
  type(curandGenerator) :: g
  real(c_float), pointer :: singles(:)
  real(c_double), pointer :: doubles(:)

  call c_f_pointer(managed(4 * n), singles, [n])
  call c_f_pointer(managed(8 * n), doubles, [n])
  call ok(curandCreateGenerator(g, CURAND_RNG_PSEUDO_XORWOW), 'curandCreateGenerator')
  select case (case_name())
  case ('each_distribution_has_its_moments')
    call draw_each_distribution()
  case ('the_host_and_the_device_draw_the_same')
    call draw_on_both()
  case default
    call unknown_case()
  end select
  call ok(curandDestroyGenerator(g), 'curandDestroyGenerator')
  call check_placement()

contains

  subroutine expect(claim, values, mean, deviation)
    character(*), intent(in) :: claim
    real(c_double), intent(in) :: values(n), mean, deviation
    call check(abs(sum(values) / n - mean) < deviation / 30, claim // ' has its mean')
    call check(abs(norm2(values - mean) / sqrt(1d0 * n) - deviation) < deviation / 30, claim // ' has its deviation')
  end subroutine

  subroutine draw_each_distribution()
    real(c_double), parameter :: flat = 1 / sqrt(12d0)
    integer(c_int), pointer :: words(:)
    integer(c_int64_t), pointer :: longs(:)
    type(curandGenerator) :: quasi
    call c_f_pointer(managed(4 * n), words, [n])
    call c_f_pointer(managed(8 * n), longs, [n])
    call ok(curandGenerateSeeds(g), 'curandGenerateSeeds')
    call finish(curandGenerate(g, singles, n), 'curandGenerateUniform')
    call finish(curandGenerateUniform(g, doubles, n), 'curandGenerateUniformDouble')
    call expect('a uniform single', dble(singles), 0.5d0, flat)
    call expect('a uniform double', doubles, 0.5d0, flat)
    call finish(curandGenerateNormal(g, singles, n, 3.0, 2.0), 'curandGenerateNormal')
    call finish(curandGenerateNormal(g, doubles, n, 3d0, 2d0), 'curandGenerateNormalDouble')
    call expect('a normal single', dble(singles), 3d0, 2d0)
    call expect('a normal double', doubles, 3d0, 2d0)
    call finish(curandGenerateLogNormal(g, singles, n, 1.0, 0.5), 'curandGenerateLogNormal')
    call finish(curandGenerateLogNormalDouble(g, doubles, n, 1d0, 0.5d0), 'curandGenerateLogNormalDouble')
    call expect('a log-normal single', log(dble(singles)), 1d0, 0.5d0)
    call expect('a log-normal double', log(doubles), 1d0, 0.5d0)
    call finish(curandGeneratePoisson(g, words, n, 9d0), 'curandGeneratePoisson')
    call expect('a Poisson count', dble(words), 9d0, 3d0)
    call finish(curandGenerate(g, words, n), 'curandGenerate')
    call expect('a word', words / 2d0**32, 0d0, flat)
    call ok(curandCreateGenerator(quasi, CURAND_RNG_QUASI_SOBOL64), 'curandCreateGenerator')
    call ok(curandSetQuasiRandomGeneratorDimensions(quasi, 2), 'curandSetQuasiRandomGeneratorDimensions')
    call finish(curandGenerate(quasi, longs, n), 'curandGenerateLongLong')
    call expect('a long word', dble(longs) / 2d0**64, 0d0, flat)
    call check(longs(1) == longs(n / 2 + 1), 'each dimension starts afresh')
  end subroutine

  subroutine draw_on_both()
    type(curandGenerator) :: host
    real(c_float) :: on_host(1000), on_device(900)
    integer(c_int) :: version
    call ok(curandGetVersion(version), 'curandGetVersion')
    call check(version >= 10000, 'there is a version')
    call ok(curandCreateGeneratorHost(host, CURAND_RNG_PSEUDO_XORWOW), 'curandCreateGeneratorHost')
    call ok(curandSetPseudoRandomGeneratorSeed(host, 1234), 'curandSetPseudoRandomGeneratorSeed')
    call ok(curandGenerateUniform(host, on_host, size(on_host)), 'curandGenerateUniform')
    call ok(curandSetPseudoRandomGeneratorSeed(g, 1234_c_int64_t), 'curandSetPseudoRandomGeneratorSeed')
    call ok(curandSetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_DEFAULT), 'curandSetGeneratorOrdering')
    call ok(curandSetGeneratorOffset(g, 100), 'curandSetGeneratorOffset')
    call ok(curandSetStream(g, acc_get_cuda_stream(acc_async_sync)), 'curandSetStream')
    !$acc data copyout(on_device)
    !$acc host_data use_device(on_device)
    call ok(curandGenerateUniform(g, on_device, size(on_device)), 'curandGenerateUniform')
    !$acc end host_data
    !$acc end data
    call check(all(abs(on_device - on_host(101:)) < 1e-6), 'the seed and the offset decide the numbers')
  end subroutine
end program

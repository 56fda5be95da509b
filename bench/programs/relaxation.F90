! Jacobi relaxation on the host's cores, with the loops in OpenACC or, under -fopenmp, in OpenMP.
program relaxation
  use, intrinsic :: iso_c_binding
  implicit none

  interface
    real(c_double) function now() bind(C)
      import
    end function

    subroutine report(name, figure, unit) bind(C)
      import
      character(c_char), intent(in) :: name(*), unit(*)
      real(c_double), value :: figure
    end subroutine

    subroutine check(right, what) bind(C)
      import
      logical(c_bool), value :: right
      character(c_char), intent(in) :: what(*)
    end subroutine
  end interface

  call relax(512, 4000, 'cores_512' // c_null_char)
  call relax(4096, 60, 'cores_4096' // c_null_char)

contains

  subroutine relax(n, sweeps, name)
    integer, intent(in) :: n, sweeps
    character(*), intent(in) :: name
    real(c_double), allocatable :: old(:, :), new(:, :)
    real(c_double) :: angle, change, start
    integer :: i, j, sweep

    allocate (old(0:n + 1, 0:n + 1), new(0:n + 1, 0:n + 1))
    angle = acos(-1d0) / (n + 1)
    !$acc parallel loop
    !$omp parallel do
    do j = 0, n + 1
      do i = 0, n + 1
        old(i, j) = sin(i * angle) * sin(j * angle)
        new(i, j) = 0
      end do
    end do

    change = 0
    start = now()
    !$acc data copy(old) create(new)
    do sweep = 1, sweeps
      change = 0
      !$acc kernels
      !$omp parallel do reduction(max:change)
      do j = 1, n
        do i = 1, n
          new(i, j) = (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1)) / 4
          change = max(change, abs(new(i, j) - old(i, j)))
        end do
      end do
      !$acc end kernels
      !$acc parallel loop collapse(2)
      !$omp parallel do
      do j = 1, n
        do i = 1, n
          old(i, j) = new(i, j)
        end do
      end do
    end do
    !$acc end data
    call report(name, (now() - start) / sweeps * 1d6, 'us' // c_null_char)
    ! Each sweep scales this mode by the cosine.
    call check(logical(abs(old(n / 2, n / 2) - sin(n / 2 * angle)**2 * cos(angle)**sweeps) < 1d-9 &
      .and. change > 0, c_bool), 'the amplitude' // c_null_char)
  end subroutine
end program

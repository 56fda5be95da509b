! Conjugate gradients for one implicit step of the heat equation, timed once they are under way.
! With MANAGED defined it has no data clause, and is linked with managed memory.
program solver
  use, intrinsic :: iso_c_binding
  use openacc
  implicit none
  integer, parameter :: warm_up = 20, timed = 400
  real(c_double), parameter :: diffusion = 100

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

  call check(logical(acc_get_device_type() == acc_device_nvidia, c_bool), 'there is no GPU' // c_null_char)
  call solve(512, 'solver_512' // c_null_char)
  call solve(4096, 'solver_4096' // c_null_char)

contains

  subroutine solve(n, name)
    integer, intent(in) :: n
    character(*), intent(in) :: name
    real(c_double), allocatable, dimension(:, :) :: wanted, x, residual, direction, image
    real(c_double) :: norm, previous, step, start
    integer :: i, j, iteration

    allocate (wanted(0:n + 1, 0:n + 1), source=0d0)
    allocate (x, residual, direction, image, source=wanted)
    call random_number(wanted(1:n, 1:n))
    residual(1:n, 1:n) = (1 + 4 * diffusion) * wanted(1:n, 1:n) - diffusion * &
      (wanted(:n - 1, 1:n) + wanted(2:, 1:n) + wanted(1:n, :n - 1) + wanted(1:n, 2:))
    direction = residual
    norm = sum(residual**2)
    start = now()

#ifndef MANAGED
    !$acc data copy(x) copyin(residual, direction, image)
#endif
    do iteration = 1, warm_up + timed
      step = 0
      !$acc parallel loop collapse(2) reduction(+:step)
      do j = 1, n
        do i = 1, n
          image(i, j) = (1 + 4 * diffusion) * direction(i, j) - diffusion * &
            (direction(i - 1, j) + direction(i + 1, j) + direction(i, j - 1) + direction(i, j + 1))
          step = step + direction(i, j) * image(i, j)
        end do
      end do
      step = norm / step
      previous = norm
      norm = 0
      !$acc parallel loop collapse(2) reduction(+:norm)
      do j = 1, n
        do i = 1, n
          x(i, j) = x(i, j) + step * direction(i, j)
          residual(i, j) = residual(i, j) - step * image(i, j)
          norm = norm + residual(i, j)**2
        end do
      end do
      step = norm / previous
      !$acc parallel loop collapse(2)
      do j = 1, n
        do i = 1, n
          direction(i, j) = residual(i, j) + step * direction(i, j)
        end do
      end do
      if (iteration == warm_up) start = now()
    end do
    call report(name, (now() - start) / timed * 1d6, 'us' // c_null_char)
#ifndef MANAGED
    !$acc end data
#endif
    call check(logical(maxval(abs(x - wanted)) < 1d-8, c_bool), 'the temperature' // c_null_char)
  end subroutine
end program

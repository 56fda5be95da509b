! The loops of loops.c as Fortran programs commonly write them, with the same inputs and results.
! loops_fortran_main.c times them.
module loops
  use iso_c_binding
  implicit none
  private
  integer, parameter :: dp = c_double
  real(dp), allocatable, target :: a(:), b(:), c(:)
  ! The main program sets these, so the compiler cannot fold them.
  integer(c_int), bind(c), public :: length, side, edge, matrix, bodies, rows, entries, bins
  real(dp), bind(c, name='scale'), public :: factor
contains
  subroutine start(host_a, host_b) bind(c)
    real(dp), intent(in) :: host_a(length), host_b(length)
    a = host_a
    b = host_b
    allocate (c(length))
    !$acc enter data copyin(a, b) create(c)
  end subroutine

  function fetch() bind(c, name='fortran_fetch')
    type(c_ptr) :: fetch
    !$acc update self(c)
    fetch = c_loc(c)
  end function

  subroutine clear() bind(c, name='fortran_clear')
    integer :: i
    !$acc parallel loop present(c)
    do i = 1, size(c)
      c(i) = 0
    end do
  end subroutine

  ! These use the module's allocatable arrays.
  subroutine triad() bind(c)
    integer :: i
    !$acc parallel loop present(a, b, c)
    do i = 1, length
      c(i) = a(i) + factor * b(i)
    end do
  end subroutine

  subroutine root() bind(c)
    integer :: i
    !$acc parallel loop present(a, b, c)
    do i = 1, length
      c(i) = sqrt(a(i)**2 + b(i)**2)
    end do
  end subroutine

  subroutine divide() bind(c)
    integer :: i
    !$acc parallel loop present(a, b, c)
    do i = 1, length
      c(i) = -a(i) / 12 + 7 * b(i) / 12 + a(i) / factor - b(i) / factor + (a(i) - b(i)) / 3 + (a(i) + b(i)) / 6
    end do
  end subroutine

  subroutine power() bind(c)
    integer :: i
    !$acc parallel loop present(a, b, c)
    do i = 1, length
      c(i) = a(i)**1.4_dp * b(i)
    end do
  end subroutine

  subroutine option() bind(c)
    real(dp) :: d
    integer :: i
    !$acc parallel loop present(a, b, c) private(d)
    do i = 1, length
      d = (log(a(i) / b(i)) + 0.03_dp) / sqrt(0.04_dp * b(i))
      c(i) = a(i) * erfc(-d) - b(i) * exp(-0.02_dp * a(i))
    end do
  end subroutine

  subroutine wave() bind(c)
    integer :: i
    !$acc parallel loop present(a, b, c)
    do i = 1, length
      c(i) = sin(real(a(i)) * 20) * cos(real(b(i)) * 20) + exp(-real(a(i))) + 2
    end do
  end subroutine

  subroutine gang_only() bind(c)
    integer :: i
    !$acc parallel loop gang present(a, b, c)
    do i = 1, length
      c(i) = a(i) + factor * b(i)
    end do
  end subroutine

  subroutine kernels_1d() bind(c)
    integer :: i
    !$acc kernels present(a, b, c)
    do i = 1, length
      c(i) = a(i) + factor * b(i)
    end do
    !$acc end kernels
  end subroutine

  subroutine gravity() bind(c)
    real(dp) :: pull, dx, dy, r2
    integer :: i, j
    !$acc parallel loop present(a, b, c) private(pull, dx, dy, r2)
    do i = 1, bodies
      pull = 0
      do j = 1, bodies
        dx = a(j) - a(i)
        dy = b(j) - b(i)
        r2 = dx**2 + dy**2 + 1e-3_dp
        pull = pull + abs(dx) / (r2 * sqrt(r2))
      end do
      c(i) = pull
    end do
  end subroutine

  subroutine sparse_rows() bind(c)
    real(dp) :: total
    integer :: row, k
    !$acc parallel loop present(a, b, c) private(total)
    do row = 0, rows - 1
      total = 0
      !$acc loop reduction(+:total)
      do k = 0, entries - 1
        total = total + a(row * entries + k + 1) * b(iand(row + k * 37, rows - 1) + 1)
      end do
      c(row + 1) = total
    end do
  end subroutine

  subroutine limit(x, y, slope)
    !$acc routine seq
    real(dp), intent(in) :: x, y
    real(dp), intent(out) :: slope
    slope = 0
    if (x * y > 0) slope = 2 * x * y / (x + y)
  end subroutine

  subroutine routine() bind(c)
    real(dp) :: slope
    integer :: i
    !$acc parallel loop present(a, b, c) private(slope)
    do i = 1, length
      call limit(a(i) - 1, b(i) - 1, slope)
      c(i) = slope + 1
    end do
  end subroutine

  subroutine histogram() bind(c)
    integer :: i, bin
    !$acc parallel loop present(a, b, c) private(bin)
    do i = 1, length
      bin = int((a(i) - 0.5_dp) * bins) + 1
      !$acc atomic update
      c(bin) = c(bin) + b(i)
    end do
  end subroutine

  ! The others take the arrays as dummy arguments of two or three dimensions.
#define STENCIL_2D c(i, j) = 0.25_dp * (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1))
  subroutine plane_collapsed(n, a, c)
    integer, intent(in) :: n
    real(dp) :: a(n, n), c(n, n)
    integer :: i, j
    !$acc parallel loop collapse(2) present(a, c)
    do j = 2, n - 1
      do i = 2, n - 1
        STENCIL_2D
      end do
    end do
  end subroutine

  subroutine plane_nested(n, a, c)
    integer, intent(in) :: n
    real(dp) :: a(n, n), c(n, n)
    integer :: i, j
    !$acc parallel loop present(a, c)
    do j = 2, n - 1
      !$acc loop
      do i = 2, n - 1
        STENCIL_2D
      end do
    end do
  end subroutine

  subroutine plane_outer_only(n, a, c)
    integer, intent(in) :: n
    real(dp) :: a(n, n), c(n, n)
    integer :: i, j
    !$acc parallel loop present(a, c)
    do j = 2, n - 1
      do i = 2, n - 1
        STENCIL_2D
      end do
    end do
  end subroutine

  subroutine plane_kernels(n, a, c)
    integer, intent(in) :: n
    real(dp) :: a(n, n), c(n, n)
    integer :: i, j
    !$acc kernels loop independent present(a, c)
    do j = 2, n - 1
      !$acc loop independent
      do i = 2, n - 1
        STENCIL_2D
      end do
    end do
  end subroutine

  subroutine cube(n, a, c)
    integer, intent(in) :: n
    real(dp) :: a(n, n, n), c(n, n, n)
    integer :: i, j, k
    !$acc parallel loop collapse(3) present(a, c)
    do k = 2, n - 1
      do j = 2, n - 1
        do i = 2, n - 1
          c(i, j, k) = a(i - 1, j, k) + a(i + 1, j, k) + a(i, j - 1, k) + a(i, j + 1, k) &
                       + a(i, j, k - 1) + a(i, j, k + 1) - 6 * a(i, j, k)
        end do
      end do
    end do
  end subroutine

  subroutine multiply(n, a, b, c)
    integer, intent(in) :: n
    real(dp) :: a(n, n), b(n, n), c(n, n), total
    integer :: i, j, k
    !$acc parallel loop collapse(2) present(a, b, c) private(total)
    do j = 1, n
      do i = 1, n
        total = 0
        do k = 1, n
          total = total + a(k, j) * b(i, k)
        end do
        c(i, j) = total
      end do
    end do
  end subroutine

  subroutine stencil_collapsed() bind(c)
    call plane_collapsed(side, a, c)
  end subroutine

  subroutine stencil_nested() bind(c)
    call plane_nested(side, a, c)
  end subroutine

  subroutine stencil_outer_only() bind(c)
    call plane_outer_only(side, a, c)
  end subroutine

  subroutine kernels_2d() bind(c)
    call plane_kernels(side, a, c)
  end subroutine

  subroutine stencil_3d() bind(c)
    call cube(edge, a, c)
  end subroutine

  subroutine matrix_product() bind(c, name='product')
    call multiply(matrix, a, b, c)
  end subroutine
end module

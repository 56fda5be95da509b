! Mistakes that the simulator must report. With MENDED, each has the remedy that its report names.
program mistakes
  use checks
  implicit none
  integer, parameter :: n = 64
  real(8), allocatable :: grid(:, :), next(:, :)
  integer :: i, j

  allocate (grid(n, n), next(n, n))
  grid = reshape([(i, i = 1, n * n)], [n, n])
  next = 0

  select case (case_name())
  case ('a_residual_with_no_reduction')
    call residual(grid)
  case ('a_stencil_in_place')
    call relax(grid, next)
  case ('a_sweep_along_the_gangs')
    call sweep(grid)
  case ('a_scatter_with_no_atomic')
    call scatter(grid)
  case ('a_shared_column')
    call mirror(grid, next)
  case ('a_transpose_in_place')
    call flip(grid, next)
  case ('copyout_of_what_is_added_to')
    call accumulate(grid, next)
  case ('a_stencil_that_passes_the_edge')
    call difference(grid, next)
  case ('a_pointer_as_a_bound')
    call fill(next)
  case ('an_update_of_some_rows')
    call fetch_rows(grid)
  case default
    call unknown_case()
  end select
  call check_placement()

contains

  subroutine right(condition)
    logical, intent(in) :: condition
#ifdef MENDED
    call check(condition, 'the mended program is right')
#else
    if (condition) continue
#endif
  end subroutine

  subroutine fetch_rows(u)
    real(8), intent(inout) :: u(n, n)
    !$acc data copyin(u)
#ifdef MENDED
    !$acc update self(u(:, :))
#else
    !$acc update self(u(2:5, :))
#endif
    !$acc end data
  end subroutine

  subroutine residual(u)
    real(8), intent(in) :: u(n, n)
    real(8) :: norm
    norm = 0
#ifdef MENDED
    !$acc parallel loop collapse(2) reduction(+:norm)
#else
    !$acc parallel loop collapse(2) copy(norm)
#endif
    do j = 1, n
      do i = 1, n
        norm = norm + u(i, j)
      end do
    end do
    call right(nint(norm) == n * n * (n * n + 1) / 2)
  end subroutine

  subroutine relax(u, v)
    real(8), intent(inout) :: u(n, n), v(n, n)
    !$acc parallel loop collapse(2)
    do j = 1, n
      do i = 2, n - 1
#ifdef MENDED
        v(i, j) = u(i - 1, j) + u(i + 1, j)
#else
        u(i, j) = u(i - 1, j) + u(i + 1, j)
#endif
      end do
    end do
    call right(nint(v(5, 1)) == 10)
  end subroutine

  subroutine sweep(u)
    real(8), intent(inout) :: u(n, n)
#ifdef MENDED
    !$acc parallel loop seq
#else
    !$acc parallel loop gang
#endif
    do j = 2, n
      !$acc loop vector
      do i = 1, n
        u(i, j) = u(i, j) + u(i, j - 1)
      end do
    end do
    call right(nint(u(1, 3)) == 3 + 3 * n)
  end subroutine

  subroutine scatter(u)
    real(8), intent(in) :: u(n, n)
    real(8) :: charge(8)
    integer :: cell
    charge = 0
    !$acc parallel loop collapse(2) private(cell)
    do j = 1, n
      do i = 1, n
        cell = 1 + mod(int(u(i, j)), 8)
#ifdef MENDED
        !$acc atomic update
#endif
        charge(cell) = charge(cell) + 1
      end do
    end do
    call right(nint(charge(2)) == n * n / 8)
  end subroutine

  subroutine mirror(u, v)
    real(8), intent(inout) :: u(n, n), v(n, n)
    real(8) :: column(n)
#ifdef MENDED
    !$acc parallel loop gang private(column)
#else
    !$acc parallel loop gang create(column)
#endif
    do j = 1, n
      !$acc loop vector
      do i = 1, n
        column(i) = u(i, j)
      end do
      !$acc loop vector
      do i = 1, n
        v(i, j) = column(n + 1 - i)
      end do
    end do
    call right(nint(v(1, 2)) == 2 * n)
  end subroutine

  subroutine flip(u, v)
    real(8), intent(inout) :: u(n, n), v(n, n)
    !$acc parallel loop collapse(2)
    do j = 1, n
      do i = 1, n
#ifdef MENDED
        v(i, j) = u(j, i)
#else
        u(i, j) = u(j, i)
#endif
      end do
    end do
    call right(nint(v(1, 2)) == 2)
  end subroutine

  subroutine accumulate(u, v)
    real(8), intent(inout) :: u(n, n), v(n, n)
#ifdef MENDED
    !$acc parallel loop copy(v)
#else
    !$acc parallel loop copyout(v)
#endif
    do j = 1, n
      v(:, j) = v(:, j) + 1
    end do
    call right(nint(v(1, 1) + u(1, 1)) == 2)
  end subroutine

  subroutine difference(u, v)
    real(8), intent(inout) :: u(:, :), v(:, :)
    integer :: last
#ifdef MENDED
    last = size(u, 2) - 1
#else
    last = size(u, 2)
#endif
    !$acc parallel loop collapse(2) copyin(u) copy(v)
    do j = 1, last
      do i = 1, n
        v(i, j) = u(i, j + 1) - u(i, j)
      end do
    end do
    call right(nint(v(1, 1)) == n)
  end subroutine

  subroutine fill(v)
    real(8), intent(inout) :: v(n, n)
    type :: mesh
      integer, pointer :: rows(:)
    end type
    type(mesh) :: shape
    allocate (shape%rows(n), source=3)
    !$acc enter data copyin(shape)
#ifdef MENDED
    !$acc enter data copyin(shape%rows)
#endif
    !$acc parallel loop present(shape)
    do j = 1, n
      do i = 1, shape%rows(j)
        v(i, j) = 1
      end do
    end do
    !$acc exit data delete(shape%rows)
    !$acc exit data delete(shape)
    call right(nint(sum(v)) == 3 * n)
    deallocate (shape%rows)
  end subroutine
end program

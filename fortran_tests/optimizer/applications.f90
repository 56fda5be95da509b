! Regions of the kinds that applications have. Each runs on the host and on the device, and must agree.
module regions
  implicit none
  integer, parameter :: dp = kind(1d0)
  logical :: offloads

  type :: state
    real(dp) :: density, energy
    integer :: phase
  end type
contains
  subroutine limited(left, right, slope, is_flat)
    !$acc routine seq
    real(dp), intent(in) :: left, right
    real(dp), intent(out) :: slope
    logical, intent(out) :: is_flat
    real(dp) :: candidates(3)
    is_flat = left * right <= 0
    slope = 0
    if (is_flat) return
    candidates = [2 * abs(left), 2 * abs(right), abs(left + right) / 2]
    slope = sign(minval(candidates), left)
  end subroutine

  pure function heated(old, by) result(new)
    !$acc routine seq
    type(state), intent(in) :: old
    real(dp), value :: by
    type(state) :: new
    new = state(old%density, old%energy + by * old%density, mod(old%phase + 1, 3))
  end function

  subroutine out_arguments(a, c)
    real(dp), intent(in) :: a(:, :)
    real(dp), intent(inout) :: c(:, :)
    real(dp) :: slope
    type(state) :: cell
    logical :: is_flat
    integer :: i, j
    !$acc parallel loop collapse(2) if(offloads) copyin(a) copy(c) private(slope, is_flat, cell)
    do j = 1, size(a, 2)
      do i = 2, size(a, 1) - 1
        call limited(a(i, j) - a(i - 1, j), a(i + 1, j) - a(i, j), slope, is_flat)
        if (is_flat) cycle
        cell = heated(state(a(i, j), 1.0_dp, i), slope)
        c(i, j) = cell%energy + cell%phase
      end do
    end do
  end subroutine

  subroutine columns(a, c)
    real(dp), intent(in) :: a(:, :)
    real(dp), intent(inout) :: c(:, :)
    real(dp) :: sweep(75), small(2, 2)
    integer :: i, j
    !$acc parallel loop gang if(offloads) copyin(a) copy(c) private(sweep, small)
    do j = 1, size(a, 2)
      sweep = 0
      small = a(1:2, 1:2) + j
      do i = 2, size(a, 1)
        sweep(i) = sweep(i - 1) + a(i, j)
        if (sweep(i) > 3 * j) exit
      end do
      if (sum(sweep) < -1d9) stop 3
      c(:, j) = sweep(75:1:-1) * small(2, 1) + maxloc(sweep, 1)
    end do
  end subroutine

  subroutine descriptors(a, c)
    real(dp), intent(in) :: a(:, :)
    real(dp), intent(inout) :: c(:, :)
    real(dp), allocatable, target :: work(:, :, :)
    real(dp), pointer :: plane(:, :)
    integer(8) :: i, j
    integer :: k, step
    allocate (work(-3:size(a, 1) - 4, 0:size(a, 2) - 1, 2:3), source=1.0_dp)
    plane => work(:, :, 3)
    step = -size(work, 3)
    !$acc data if(offloads) copyin(a, work) copy(c)
    !$acc parallel loop collapse(3) if(offloads)
    do k = ubound(work, 3), lbound(work, 3), -1
      do j = ubound(work, 2), 0, step
        do i = lbound(work, 1), ubound(work, 1), 3
          work(i, j, k) = a(i + 4, j + 1) * k + size(work)
        end do
      end do
    end do
    !$acc parallel loop gang if(offloads) present(plane)
    do j = 1, size(c, 2)
      !$acc loop vector
      do i = 1, size(c, 1)
        c(i, j) = plane(i, j) - work(i - 4, j - 1, 2)
      end do
    end do
    !$acc end data
  end subroutine

  subroutine add_row(n, from, to, factor)
    !$acc routine vector
    integer, value :: n
    real(dp), intent(in) :: from(n)
    real(dp), intent(inout) :: to(n)
    real(dp), value :: factor
    integer :: i
    !$acc loop vector
    do i = 1, n
      to(i) = to(i) + factor * from(i)
    end do
  end subroutine

  subroutine blocks_of(n, m, a, c)
    integer, intent(in) :: n, m
    real(dp), intent(in) :: a(n, m)
    real(dp), intent(inout) :: c(n, m)
    real(dp) :: total
    integer :: i, j, level
    !$acc parallel loop gang if(offloads) copyin(a) copy(c)
    do j = 1, m
      do level = 1, mod(j, 4)
        call add_row(n, a(1, level), c(1, j), c(level, j) + 1)
      end do
    end do
    !$acc parallel loop gang num_workers(4) if(offloads) copyin(a) copy(c) private(total)
    do j = 1, m
      total = c(n, j)
      !$acc loop worker vector reduction(+:total)
      do i = 1, n
        total = total + c(i, j) * a(i, j)
      end do
      if (total > 0) c(1, j) = total
    end do
  end subroutine

  subroutine blocks(a, c)
    real(dp), intent(in) :: a(:, :)
    real(dp), intent(inout) :: c(:, :)
    call blocks_of(size(a, 1), size(a, 2), a, c)
  end subroutine

  subroutine atomics(a, c)
    real(dp), intent(in) :: a(:, :)
    real(dp), intent(inout) :: c(:, :)
    integer :: i, j, bin, highest
    highest = 0
    !$acc parallel loop collapse(2) if(offloads) copyin(a) copy(c, highest)
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        bin = nint(a(i, j)) + 6
        !$acc atomic update
        c(bin, 1) = c(bin, 1) + i * a(i, j)
        !$acc atomic update
        c(bin, 2) = max(c(bin, 2), real(i * j, dp))
        !$acc atomic update
        highest = max(highest, bin * j)
      end do
    end do
    c(1, 3) = highest
  end subroutine

  subroutine intrinsics(a, c)
    real(dp), intent(in) :: a(:, :)
    real(dp), intent(inout) :: c(:, :)
    real(dp) :: x
    complex(dp) :: z
    integer :: i, j
    !$acc parallel loop gang if(offloads) copyin(a) copy(c) private(x, z)
    do j = 1, size(a, 2) - 1, 2
      !$acc loop vector private(x, z)
      do i = 1, 13
        x = a(i, j) + 5.25_dp
        z = cmplx(x, i, dp)
        c(i, j) = x**(i - 6) + real(x)**mod(i, 3) + 2**i + j**mod(i, 4)
        c(i + 13, j) = mod(x, 0.75_dp) + modulo(-x, 2.0_dp) + dim(x, 3.0_dp) + sign(1.0_dp, x - 4)
        c(i + 26, j) = asinh(x) + acosh(x + 1) + atanh(x / 16)
        c(i + 39, j) = scale(x, i) + exponent(x) + fraction(x) + anint(x) + nint(x) + nint(x, 8)
        c(i + 52, j) = abs(z) + aimag(z * z / (z + 1))
        c(i, j + 1) = gamma(x) + log_gamma(x + 3)
      end do
    end do
  end subroutine
end module

program applications
  use checks
  use regions
  implicit none

  select case (case_name())
  case ('routines_have_local_arrays_and_out_arguments')
    call compare(out_arguments)
  case ('gangs_sweep_private_arrays_and_may_stop')
    call compare(columns)
  case ('descriptors_give_bounds_to_loops_that_count_down')
    call compare(descriptors)
  case ('blocks_go_to_a_vector_routine_and_to_workers')
    call compare(blocks)
  case ('atomics_add_and_keep_the_largest')
    call compare(atomics)
  case ('intrinsics_agree_with_the_hosts')
    call compare(intrinsics)
  case default
    call unknown_case()
  end select
  call check_placement()
contains
  ! The inputs are small whole numbers, so sums are exact in any order.
  subroutine compare(region)
    procedure(columns) :: region
    real(dp) :: a(75, 37), c(75, 37, 2)
    integer :: i, run
    a = reshape([(mod(ishft(i * i, -3) + 5 * i, 16) - 5, i=1, size(a))], shape(a))
    c = 0
    do run = 1, 2
      offloads = run == 2
      call region(a, c(:, :, run))
    end do
    call check(any(abs(c(:, :, 1)) > 0), 'the region does something')
    call check(all(abs(c(:, :, 2) - c(:, :, 1)) <= 1d-12 * abs(c(:, :, 1))), 'the device agrees')
  end subroutine
end program

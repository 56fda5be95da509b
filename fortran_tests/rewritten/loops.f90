! Loops that need the front end to run in parallel, or to give the serial program's result.
module rewritten_loops
  use checks
  implicit none
  integer, parameter :: n = 3000, rows = 70, columns = 90
  integer, parameter :: weights(0:2) = [1, 2, 4]
contains
  subroutine nests(steps)
    integer, intent(in) :: steps
    integer :: grid(rows, columns), next(rows, columns), change, sweeps, step, i, j
    grid = 0
    grid(:, 1) = 1
    sweeps = 0
    !$acc kernels
    do step = 1, steps
      change = 0
      do j = 2, columns
        do i = 1, rows
          next(i, j) = grid(i, j - 1)
          change = max(change, abs(next(i, j) - grid(i, j)))
        end do
      end do
      if (change == 0) exit
      if (step /= 4) then
        grid(:, 2:) = next(:, 2:)
        sweeps = sweeps + 1
      end if
    end do
    !$acc end kernels
    call check(sweeps == 4 .and. step == 6 .and. change == 1, 'the scalars have their last values')
    call check(i == rows + 1 .and. j == columns + 1, 'so have the indexes')
    call check(all(grid(:, :5) == 1) .and. all(grid(:, 6:) == 0), 'four sweeps were made')
  end subroutine

  subroutine array_syntax()
    integer :: a(n), b(n), total, largest, i
    logical :: is_any
    !$acc kernels
    do i = 1, n
      a(i) = 0
    end do
    do concurrent (i = 1:n)
      a(i) = a(i) + i
    end do
    b = 0
    where (mod(a, 2) == 0)
      b = a
    elsewhere
      b = -1
    end where
    a(2:) = a(:n - 1)
    total = sum(b, mask=b > 0) + 1
    largest = maxval(a)
    is_any = any(b < 0)
    !$acc end kernels
    call check(a(n) == n - 1 .and. a(2) == 1, 'an assignment reads before it writes')
    call check(total == 1 + (n / 2) * (n / 2 + 1) .and. largest == n - 1 .and. is_any, 'the totals')
  end subroutine

  subroutine array_intrinsics(shift)
    integer, intent(in) :: shift
    integer :: a(0:rows - 1, columns), b(columns, 2:rows + 1), square(rows, rows), copies(rows, 3, columns)
    integer :: column(rows), row(columns), counts(columns), largest(rows), turned(rows, columns), i, j
    a = reshape([((mod(i * j + i, 17), i = 1, rows), j = 1, columns)], shape(a))
    !$acc kernels
    b = transpose(a) + 1
    square = matmul(a, b)
    column = matmul(a, b(:, 3))
    row = matmul(column, a) - sum(a, 1, a > 4)
    counts = count(a(rows - 1:0:-2, :) > 8, dim=1)
    largest = maxval(transpose(b) - a * a, 2)
    copies = spread(a, 2, 3)
    turned = cshift(a, shift) - cshift(a(:, columns:1:-1), shift=-shift, dim=2)
    square = transpose(square) + spread(column, dim=1, ncopies=rows)
    !$acc end kernels
    call check(all(b == transpose(a) + 1) .and. all(copies == spread(a, 2, 3)), 'elements are moved')
    call check(all(column == matmul(a, b(:, 3))) .and. all(row == matmul(column, a) - sum(a, 1, a > 4)), 'products')
    call check(all(square == transpose(matmul(a, b)) + spread(column, 1, rows)), 'the value is read first')
    call check(all(counts == count(a(rows - 1:0:-2, :) > 8, 1)), 'a count along a dimension')
    call check(all(largest == maxval(transpose(b) - a * a, 2)), 'a maximum along a dimension')
    call check(all(turned == cshift(a, shift) - cshift(a(:, columns:1:-1), -shift, 2)), 'shifts wrap around')
  end subroutine

  subroutine names_and_structures()
    type point
      integer :: x, y
    end type
    type(point) :: points(n), own, kept
    integer :: a(n), scale, step, i, twice, scaled, k
    namelist /settings/ scale, step
    twice(k) = 2 * k
    scaled(k) = scale * twice(k)
    scale = 3
    kept%x = 0
    !$acc kernels
    do i = 1, n
      step = scaled(i)
      own%x = step
      own%y = twice(i)
      points(i) = own
    end do
    do i = 1, n
      associate (p => points(i), cell => a(i))
        cell = p%x + p%y
      end associate
    end do
    do i = 1, n
      kept%y = kept%x
      kept%x = i
      points(i) = kept
    end do
    !$acc end kernels
    call check(all(a == [(8 * i, i = 1, n)]) .and. step == 6 * n, 'each iteration has its own')
    call check(all(points%y == [(i - 1, i = 1, n)]), 'a member that is read first keeps the order')
    !$acc parallel loop firstprivate(scale) private(step)
    do i = 1, n
      step = scale + i
      a(i) = step
    end do
    call check(all(a == [(3 + i, i = 1, n)]), 'a variable of a namelist is copied')
  end subroutine

  subroutine skipped_writes()
    integer :: a(n), pair(2), i
    pair = 0
    !$acc kernels
    do i = 1, n
      if (mod(i, 10) /= 0) go to 10
      pair(1) = i
10    a(i) = pair(1)
    end do
    !$acc end kernels
    call check(all(a == [(i - mod(i, 10), i = 1, n)]), 'an iteration sees what an earlier one wrote')
  end subroutine

  subroutine scalars_behind_pointers(extra)
    integer, optional, intent(in) :: extra
    type settings
      integer :: length = n, factor = 3, total = 0
    end type
    type(settings) :: given
    integer, allocatable :: offset
    integer :: a(n), sum_of_all, last, i
    namelist /results/ sum_of_all, last, i
    allocate (offset, source=5)
    associate (length => given%length, factor => given%factor, total => given%total)
      !$acc parallel loop
      do i = 1, length
        a(i) = factor + offset
        if (present(extra)) a(i) = a(i) + extra
      end do
      !$acc kernels
      do i = 1, length
        total = total + a(i) * factor
      end do
      !$acc end kernels
    end associate
    last = 8
    if (present(extra)) last = last + extra
    call check(all(a == last) .and. given%total == 3 * n * last, 'each name has its value')
    sum_of_all = 0
    !$acc parallel loop reduction(+:sum_of_all)
    do i = 1, n
      sum_of_all = sum_of_all + a(i)
    end do
    call check(sum_of_all == n * last, 'a variable of a namelist is reduced')
  end subroutine

  subroutine totals_in_control()
    real :: field(rows, columns)
    real(8) :: history(3)
    integer :: by_column(columns), step, i, j
    field = 1
    by_column = 0
    !$acc kernels
    do step = 1, 3
      field = field * 2
      if (any(field > 5)) field = field - 1
      history(step) = sum(dble(field)**2) + 1.d-9
    end do
    !$acc end kernels
    call check(all(abs(history - [4, 16, 49] * size(field) - 1.d-9) < 1.d-10), 'the sums are in double precision')
    !$acc parallel loop gang
    do j = 1, columns
      !$acc loop vector
      do i = 1, rows
        by_column(j) = by_column(j) + j
      end do
    end do
    call check(all(by_column == [(rows * j, j = 1, columns)]), 'lanes reduce into their column''s element')
  end subroutine

  subroutine columns_and_work_arrays()
    integer :: a(rows, columns), pair(2), i, k
    a = 1
    !$acc kernels
    do k = 2, columns
      do i = 1, rows
        a(i, k) = a(i, k) + a(i, k - 1)
      end do
    end do
    do k = 1, columns
      pair(1) = a(1, k)
      pair(2) = k
      a(1, k) = pair(1) + pair(2)
    end do
    !$acc end kernels
    call check(a(rows, columns) == columns .and. a(1, columns) == 2 * columns, 'each column is summed in order')
  end subroutine

  subroutine outer_loop_only(last)
    integer, intent(in) :: last
    integer :: a(rows, columns), i, j
    a = 0
    !$acc parallel loop gang
    do i = 1, min(rows, last)
      do j = 1, min(columns, last)
        a(i, j) = a(i, j) + 1
      end do
    end do
    call check(all(a == merge(1, 0, last > 0)), 'each point is visited once, or none is')
  end subroutine

  subroutine implied_reductions()
    integer :: largest, total, row, totals(columns), i, j
    largest = 0
    total = 0
    !$acc parallel loop
    do i = 1, n
      largest = max(largest, i)
    end do
    !$acc parallel reduction(+:total)
    !$acc loop gang
    do j = 1, columns
      row = 0
      !$acc loop vector private(j) reduction(+:row)
      do i = 1, rows
        total = total + 1
        row = row + j
      end do
      totals(j) = row
    end do
    !$acc end parallel
    call check(largest == n .and. total == rows * columns, 'both are reduced')
    call check(all(totals == [(rows * j, j = 1, columns)]), 'each gang has its own sum')
  end subroutine

  subroutine tiles()
    integer :: a(rows, columns), i, j
    a = 0
    !$acc parallel loop tile(32, 8)
    do j = 2, columns - 1
      do i = 2, rows - 1
        a(i, j) = a(i, j) + 1
      end do
    end do
    call check(all(a(2:rows - 1, 2:columns - 1) == 1) .and. sum(a) == (rows - 2) * (columns - 2), 'once each')
  end subroutine

  subroutine compound_reductions()
    type totals
      integer :: mass
    end type
    type(totals) :: whole
    integer :: counts(4), largest(3), i
    whole%mass = 1
    counts = 0
    largest = 0
    !$acc parallel loop reduction(+:counts, whole%mass) reduction(max:largest(2:3))
    do i = 1, n
      counts = counts + 1
      largest(2 + mod(i, 2)) = max(largest(2 + mod(i, 2)), i)
      whole%mass = whole%mass + 2
    end do
    call check(all(counts == n) .and. all(largest == [0, n, n - 1]) .and. whole%mass == 1 + 2 * n, 'all three')
  end subroutine

  subroutine automatic(length)
    integer, intent(in) :: length
    integer :: part(0:length), result(n), i, k
    !$acc parallel loop private(part)
    do i = 1, n
      do k = 0, length
        part(k) = i * k
      end do
      result(i) = sum(part)
    end do
    call check(all(result == [(10 * i, i = 1, n)]), 'each iteration has its own')
  end subroutine

  pure integer function weight(i)
    integer, intent(in) :: i
    weight = weights(mod(i, 3))
  end function

  subroutine calls()
    integer :: total, i
    total = 0
    !$acc kernels
    do i = 1, n
      total = total + weight(i)
    end do
    !$acc end kernels
    call check(total == 7 * n / 3, 'the function and its constant are on the device')
  end subroutine

  subroutine guard(value, limit)
    !$acc routine seq
    integer, intent(in) :: value, limit
    if (value == 7) print *, '100% sure of', value, 2.5, .true., [1, 2]
    if (value > limit) stop 'cannot go on'
  end subroutine

  subroutine guarded(limit)
    integer, intent(in) :: limit
    integer :: i
    !$acc parallel loop
    do i = 1, n
      call guard(i, limit)
    end do
  end subroutine

  subroutine device_bounds()
    integer :: a(n), b(n), limits(2), found, i
    a = [(mod(i, 2), i = 1, n)]
    b = 0
    found = 0
    limits = 0
    !$acc kernels
    found = count(a > 0)
    do i = 1, found
      b(i) = 1
    end do
    limits(2) = 10
    do i = 1, limits(2)
      b(i) = b(i) + 1
    end do
    !$acc end kernels
    call check(sum(b) == n / 2 + 10, 'both loops ran')
    !$acc kernels
    do i = 1, n
      do found = 1, 2
        b(i) = 0
      end do
    end do
    !$acc end kernels
    call check(found == 3, 'an index that nothing in the nest reads has its last value')
  end subroutine

  subroutine second_names()
    integer :: a(rows), total, i
    a = 1
    total = 0
    !$acc kernels
    do i = 2, rows
      associate (element => a(i), running => total)
        element = 5
        running = running + 1
      end associate
    end do
    !$acc end kernels
    call check(sum(a) == 5 * rows - 4 .and. total == rows - 1, 'the array and the scalar have changed')
  end subroutine

  subroutine wide_integers()
    integer(16) :: a(n), total, largest
    integer :: i
    a = [(ishft(int(i, 16), 64) - i, i = 1, n)]
    largest = 0
    !$acc kernels
    total = sum(a)
    !$acc end kernels
    !$acc parallel loop reduction(max:largest)
    do i = 1, n
      largest = max(largest, a(i))
    end do
    call check(total == sum(a) .and. largest == a(n), 'the sum and the maximum are exact')
  end subroutine
end module

program loops
  use rewritten_loops
  implicit none

  select case (case_name())
  case ('nests_branches_and_a_time_loop_keep_their_order')
    call nests(5)
  case ('array_syntax_gives_the_serial_result')
    call array_syntax()
  case ('array_intrinsics_give_the_serial_result')
    call array_intrinsics(rows + 3)
  case ('statement_functions_associate_and_structures_are_understood')
    call names_and_structures()
  case ('a_write_that_a_jump_skips_keeps_the_order')
    call skipped_writes()
  case ('associated_optional_and_allocatable_scalars_have_their_values')
    call scalars_behind_pointers()
    call scalars_behind_pointers(2)
  case ('totals_may_stand_in_conditions_and_time_loops')
    call totals_in_control()
  case ('columns_and_work_arrays_are_parallel')
    call columns_and_work_arrays()
  case ('an_inner_loop_is_collapsed_and_empty_ranges_stay_empty')
    call outer_loop_only(n)
    call outer_loop_only(-3)
  case ('reductions_need_no_clause')
    call implied_reductions()
  case ('a_tile_visits_each_point_once')
    call tiles()
  case ('arrays_sections_and_components_are_reduced')
    call compound_reductions()
  case ('an_automatic_array_may_be_private')
    call automatic(4)
  case ('a_function_of_the_file_needs_no_routine_directive')
    call calls()
  case ('device_code_prints') ! STDOUT "100% sure of +7 +2.5000+ +T +1 +2$"
    call guarded(n)
  case ('device_code_stops_with_its_message') ! ON gpu FAILS "kernel failed" STDOUT "cannot go on"
    call guarded(n - 1)
  case ('a_bound_that_the_device_has_set_is_read_there')
    call device_bounds()
  case ('a_write_through_associate_is_kept')
    call second_names()
  case ('reductions_keep_all_128_bits')
    call wide_integers()
  case default
    call unknown_case()
  end select
  call check_placement()
end program

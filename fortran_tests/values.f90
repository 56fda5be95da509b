! Values, bounds and pointers that GCC's calls leave unclear.
module values_data
  use checks
  use openacc
  implicit none
  integer, parameter :: n = 10

  real(8) :: gravity, energy = 0
  integer :: levels(n)
  !$acc declare copyin(gravity, energy) create(levels)
  integer, allocatable, target :: pool(:, :)

  type field
    integer :: steps = 0
    integer, pointer :: view(:) => null()
    integer, allocatable :: cells(:)
  end type

  type point
    integer :: x, y
  end type

contains

  subroutine gain(height)
    !$acc routine seq
    integer, value :: height
    energy = energy + gravity * levels(height)
  end subroutine

  subroutine module_variables()
    integer :: other
    gravity = 9.5d0
    levels = 2
    !$acc update device(gravity, levels)
    !$acc parallel num_gangs(1)
    call gain(3)
    !$acc end parallel
    !$acc update self(energy)
    call check(nint(energy) == 19, 'the variables went both ways')

    other = 0
    gravity = 0.5d0
    !$acc data copyin(other)
    !$acc update device(other, gravity)
    !$acc parallel num_gangs(1)
    call gain(3)
    !$acc end parallel
    !$acc update self(other, energy)
    !$acc end data
    call check(nint(energy) == 20, 'and so they did beside other data')
  end subroutine

  subroutine spread_out(factor, table, seen)
    integer, intent(in) :: factor, table(n)
    integer, intent(out) :: seen(n)
    integer :: i
    !$acc parallel loop firstprivate(factor, table) copyout(seen)
    do i = 1, n
      seen(i) = factor * table(i)
    end do
  end subroutine

  ! An optimising GCC reads just two elements, and adds them before the loop.
  subroutine spread_a_sum(weights, seen)
    real(8), intent(in) :: weights(4)
    integer, intent(out) :: seen(n)
    integer :: i
    !$acc parallel loop firstprivate(weights) copyout(seen)
    do i = 1, n
      seen(i) = int(weights(2) + weights(3))
    end do
  end subroutine

  subroutine private_arguments()
    integer :: factor, table(n), seen(n)
    real(8) :: weights(4)
    factor = 1
    table = 1
    !$acc data copyin(factor, table)
    factor = 2
    table = 3
    call spread_out(factor, table, seen)
    !$acc end data
    call check(all(seen == 6), "the region has the host's values")
    weights = 1
    !$acc data copyin(weights)
    weights = 5
    call spread_a_sum(weights, seen)
    !$acc end data
    call check(all(seen == 10), 'and so has one that reads a part of an array')
  end subroutine

  subroutine upload(column)
    integer, intent(in) :: column
    integer, pointer :: local(:)
    local => pool(:, column)
    !$acc enter data copyin(local)
  end subroutine

  subroutine set_all(a, x)
    integer, intent(out) :: a(n)
    integer, intent(in) :: x
    integer :: w(4 * n), i
    w = x + 1
    !$acc parallel loop copyout(a) copyin(w)
    do i = 1, n
      a(i) = w(i) + w(n + i) + w(2 * n + i) + w(3 * n + i)
    end do
  end subroutine

  subroutine descriptor_left_behind()
    integer :: a(n), column
    allocate(pool(n, 4), source=0)
    do column = 1, 4
      call upload(column)
      call set_all(a, column)
      call check(all(a == 4 * (column + 1)), 'a later variable has its own value')
      call check(acc_is_present(pool(:, column)), 'the array stays present')
    end do
  end subroutine

  subroutine attach_with_new_bounds()
    type(field) :: f
    integer :: last
    allocate(pool(n, 2), source=0)
    pool(n, 2) = 7
    f%view => pool(1:2, 1)
    !$acc enter data copyin(pool, f)
    !$acc enter data attach(f%view)
    f%view(5:) => pool(:, 2)
    !$acc enter data attach(f%view)
    !$acc parallel num_gangs(1) present(f) copyout(last)
    last = f%view(ubound(f%view, 1)) + lbound(f%view, 1)
    !$acc end parallel
    call check(last == 12, 'the bounds went with the pointer')
    !$acc update self(f)
    call check(associated(f%view, pool(:, 2)), 'the host keeps its pointer')
  end subroutine

  subroutine attach_to_a_section()
    type(field) :: f
    integer :: found
    allocate(pool(n, 1), source=7)
    f%view => pool(:, 1)
    !$acc enter data copyin(f, pool(2:3, 1))
    pool = 8
    !$acc enter data attach(f%view)
    !$acc enter data attach(f%view)
    !$acc parallel num_gangs(1) present(f) copyout(found)
    found = f%view(3)
    !$acc end parallel
    call check(found == 7, 'the pointer leads to the copy of the section')
  end subroutine

  subroutine component_leaves_by_a_routine()
    type(field), save :: f
    allocate(f%cells(n), source=0)
    !$acc enter data copyin(f)
    !$acc enter data copyin(f%cells)
    !$acc parallel num_gangs(1) present(f)
    f%steps = size(f%cells)
    !$acc end parallel
    call acc_delete(f%cells)
    !$acc exit data copyout(f)
    call check(f%steps == n, 'the parent was copied out')
    call check(all(f%cells == 0), 'with the address that the host has')
  end subroutine

  subroutine pointers_with_gaps()
    integer, parameter :: count = 101
    integer, target, save :: a(count)
    type(point), target, save :: points(count)
    integer, pointer :: odd(:), ys(:)
    a = 0
    points = point(0, 0)
    odd => a(1:count:2)
    ys => points%y
    !$acc data copyin(a, points)
    a = 1
    points = point(1, 1)
    !$acc update device(odd, ys)
    a = 2
    points = point(2, 2)
    !$acc update self(odd, ys)
    call check(all(a(1::2) == 1) .and. all(a(2::2) == 2), 'the gaps were not fetched')
    call check(all(points%y == 1) .and. all(points%x == 2), 'nor was the other component')
    !$acc update self(a, points)
    call check(all(a(2::2) == 0) .and. all(points%x == 0), 'nor were they sent')
    !$acc end data
  end subroutine

  ! GCC's size for `ys` is that of its elements alone, which the first half of `points` would hold.
  subroutine pointer_past_what_is_present()
    type(point), target, save :: points(100)
    integer, pointer :: ys(:)
    ys => points%y
    !$acc data copyin(points(1:60))
    !$acc update self(ys)
    !$acc end data
  end subroutine
end module

program values
  use values_data
  implicit none

  select case (case_name())
  case ('updates_copy_declared_module_variables')
    call module_variables()
  case ('firstprivate_arguments_may_be_present')
    call private_arguments()
  case ('a_descriptor_that_was_left_behind_captures_nothing')
    call descriptor_left_behind()
  case ('attach_sends_new_bounds')
    call attach_with_new_bounds()
  case ('attach_finds_a_section_of_the_array')
    call attach_to_a_section()
  case ('a_component_does_not_hold_its_parent')
    call component_leaves_by_a_routine()
  case ('updates_of_a_pointer_leave_its_gaps_alone')
    call pointers_with_gaps()
  case ('a_pointer_with_gaps_must_be_present_whole') ! FAILS "only partly present"
    call pointer_past_what_is_present()
  case default
    call unknown_case()
  end select
  call check_placement()
end program

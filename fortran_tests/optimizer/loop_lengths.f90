! A loop of 150 iterations needs five gangs of 32 lanes, wherever Fortran keeps its bounds.
module loops
  implicit none
contains
  subroutine between(first, last, a)
    integer, intent(in) :: first, last
    integer, intent(inout) :: a(200)
    integer :: i
    !$acc parallel copy(a, first, last)
    !$acc loop
    do i = first, last
      a(i) = a(i) + 1
    end do
    !$acc end parallel
  end subroutine

  subroutine all_of(a)
    integer, intent(inout) :: a(:)
    integer :: i
    !$acc parallel copy(a)
    !$acc loop
    do i = 1, size(a)
      a(i) = a(i) + 1
    end do
    !$acc end parallel
  end subroutine
end module

program loop_lengths
  use checks
  use loops
  implicit none
  integer, allocatable :: a(:)
  integer :: i
  integer, volatile :: last

  allocate (a(200), source=0)
  select case (case_name())
  case ('bounds_are_dummy_arguments') ! STDERR " 5.1.32"
    call between(51, 200, a)
  case ('a_bound_is_the_size_of_a_dummy_array') ! STDERR " 5.1.32"
    call all_of(a(51:))
  case ('a_bound_is_in_a_descriptor_that_is_present') ! STDERR " 5.1.32"
    !$acc enter data copyin(a)
    !$acc parallel present(a)
    !$acc loop
    do i = 51, size(a)
      a(i) = a(i) + 1
    end do
    !$acc end parallel
    !$acc exit data copyout(a)
  case ('a_bound_that_the_device_sets_is_not_taken_from_the_host') ! NO_STDERR " 2.1.32"
    last = 90
    !$acc data copyin(last)
    last = 200
    !$acc update device(last)
    last = 90
    call between(51, last, a)
    !$acc end data
  case default
    call unknown_case()
  end select
  call check(all(a(:50) == 0) .and. all(a(51:) == 1), 'each iteration runs once')
  call check_placement()
end program

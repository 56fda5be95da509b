! The `declare` directive, in a module and in a subroutine.
module globals
  use arrays, only: n
  implicit none
  integer :: table(n)
  !$acc declare create(table)
  integer :: offset = 7
  !$acc declare copyin(offset)
contains
  integer function look_up(i)
    !$acc routine seq
    integer, value :: i
    look_up = table(i) + offset
  end function
end module

module allocatables
  implicit none
  integer, allocatable :: amount
  !$acc declare create(amount)
contains
  integer function add_amount(i)
    !$acc routine seq
    integer, value :: i
    add_amount = i + amount
  end function
end module

program declare
  use arrays
  use checks
  use openacc
  implicit none

  select case (case_name())
  case ('a_routine_reads_declared_module_data')
    call module_data()
  case ('declared_locals_live_as_long_as_their_subroutine') ! ON emulated fake gpu
    call declared_locals()
  case ('a_routine_reads_an_allocatable_scalar')
    call allocatable_scalar()
  case default
    call unknown_case()
  end select
  call check_placement()

contains

  subroutine module_data()
    use globals
    integer :: found(n), i
    call fill(table, 10)
    !$acc update device(table(1:n)) ! GCC drops a whole declared variable from the directive
    if (running_on('gpu')) table = 0
    !$acc parallel loop copyout(found)
    do i = 1, n
      found(i) = look_up(i)
    end do
    call check(first_on_host(found) == 17, 'the routine saw both variables')
  end subroutine

  subroutine allocatable_scalar()
    use allocatables
    integer :: found, round
    do round = 1, 3
      allocate (amount)
      amount = 10 * round
      !$acc enter data copyin(amount)
      if (.not. running_on('host')) amount = 0
      !$acc parallel num_gangs(1) copyout(found)
      found = add_amount(1)
      !$acc end parallel
      call check(found == 10 * round + 1, 'the routine read the copy on the device')
      !$acc exit data delete(amount)
      deallocate (amount)
    end do
  end subroutine

  subroutine add_with_declare(a)
    integer :: a(n)
    !$acc declare copy(a)
    call add_on_device(a, 1)
  end subroutine

  subroutine declared_locals()
    integer :: a(n)
    call fill(a, 10)
    call add_with_declare(a)
    call check(first_on_host(a) == 11, 'it was copied out on return')
    call check(.not. acc_is_present(a), 'and is gone')
  end subroutine
end program

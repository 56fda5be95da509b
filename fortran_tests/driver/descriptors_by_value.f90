! A descriptor that is not present travels as a kernel's parameter, so new bounds cost no upload.
program descriptors_by_value
  use checks
  use openacc
  implicit none
  interface
    integer(c_int) function uploads_so_far() bind(C)
      use, intrinsic :: iso_c_binding, only: c_int
    end function
  end interface
  integer, parameter :: n = 8, rounds = 5
  integer, target :: cells(n)
  integer, pointer :: view(:)
  integer :: round, i, first, before

  cells = 0
  before = 0
  call acc_copyin(cells)
  do round = 1, rounds
    if (round == 2) before = uploads_so_far()
    first = 10 * round
    view(first:) => cells
    select case (case_name())
    case ('a_local_pointer')
      !$acc parallel loop present(view)
      do i = first, first + n - 1
        view(i) = view(i) + i
      end do
    case ('a_dummy_pointer')
      call add_index(view, first)
    case ('one_pointer_under_two_names')
      call add_by_both(view, view, first)
      before = uploads_so_far()
    case default
      call unknown_case()
    end select
  end do
  call check(uploads_so_far() == before, 'later launches upload nothing')
  call acc_copyout(cells)
  call check(all(cells == [(150 + rounds * i, i=0, n - 1)]), 'each launch saw its own bounds')
  call check_placement()

contains

  subroutine add_index(values, first)
    integer, pointer, intent(in) :: values(:)
    integer, value :: first
    integer :: i
    !$acc parallel loop present(values)
    do i = first, first + n - 1
      values(i) = values(i) + i
    end do
  end subroutine

  subroutine add_by_both(to, from, first)
    integer, pointer, intent(in) :: to(:), from(:)
    integer, value :: first
    integer :: i
    !$acc parallel loop present(to, from)
    do i = first, first + n - 1
      to(i) = from(i) + i
    end do
  end subroutine
end program

! Literals and parameters as arguments. They lie in read-only memory, and `kernels` copies them back.
module sweeps
  implicit none
contains
  subroutine set(a, n, value)
    integer, intent(in) :: n, value
    integer, intent(out) :: a(n)
    integer :: i
    !$acc kernels
    do i = 1, n
      a(i) = value
    end do
    !$acc end kernels
  end subroutine

  subroutine look_up(a, n, table, index)
    integer, intent(in) :: n, index, table(n)
    integer, intent(out) :: a(n)
    integer :: i
    !$acc kernels async(1)
    do i = 1, n
      a(i) = table(index) + table(i)
    end do
    !$acc end kernels
    !$acc wait(1)
  end subroutine
end module

program constants
  use arrays, only: n
  use checks
  use sweeps
  implicit none
  integer :: a(n), i
  integer, parameter :: squares(n) = [(i * i, i = 1, n)]

  select case (case_name())
  case ('literals_are_not_written')
    call set(a, n, 2)
    call check(all(a == 2), 'each element has the literal')
  case ('parameter_arrays_are_not_written')
    call look_up(a, n, squares, 3)
    call check(all(a == squares + 9), 'each element comes from the parameter')
  case default
    call unknown_case()
  end select
  call check_placement()
end program

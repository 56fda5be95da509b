! All that a nest reads and writes, and the procedures that it may call. state.h is the same in C.
use, intrinsic :: iso_c_binding
implicit none
integer, parameter :: half = 4096, edge = 8, far = 47

type, bind(c) :: cell
  integer(c_long) :: x, y
end type

type, bind(c) :: whole_state
  integer(c_int) :: n, m, s, d, u, shift
  integer(c_long) :: a(-half:half), b(-half:half), g(-edge:far, -edge:far), h(-edge:far, -edge:far)
  type(cell) :: cells(-half:half)
  integer(c_long) :: pool(0:4 * half + 2), results(0:15)
end type

contains

elemental integer(8) function mix(one, other)
  integer(8), intent(in) :: one, other
  mix = 7 * one - other
end function

pure integer(8) function peek(array, at)
  integer(8), intent(in) :: array(-half:half)
  integer, intent(in) :: at
  peek = array(at + 1)
end function

subroutine add_to(target, amount)
  integer(8), intent(inout) :: target
  integer(8), value :: amount
  target = 3 * target + amount
end subroutine


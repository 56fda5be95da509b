! Which arrays keep `do concurrent` in order.
subroutine own_elements(a, work, places, n)
  implicit none
  integer :: n, places(n), i, k
  real :: a(n), work(4)
  !$acc kernels
  do concurrent (i = 1:n)
    call raise(a, i)
  end do
  do concurrent (i = 1:n)
    if (i == 1) a(1) = 2 * a(1)
    if (i > 1) a(places(i)) = a(places(i)) + 1
  end do
  do concurrent (i = 1:n)
    do k = places(i), 1, -1
      work(k) = real(i)
    end do
    a(i) = work(places(i))
  end do
  !$acc end kernels
contains
  pure subroutine raise(values, place)
    real, intent(inout) :: values(:)
    integer, intent(in) :: place
    values(place) = values(place) + 1
  end subroutine
end subroutine

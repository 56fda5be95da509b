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
    if (i == 1) then
      a(1) = 2 * a(1)
    else if (i == n) then
      a(n) = 2 * a(n)
    else
      a(places(i)) = a(places(i)) + 1
    end if
  end do
  do concurrent (i = 1:n)
    k = places(i)
    if (i == k) then
      work(1) = real(i)
      a(i) = work(1)
    end if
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

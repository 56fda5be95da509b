subroutine clip(a, b, n, total)
  integer :: n, i
  real :: a(n, n), b(n, n), total
  !$acc kernels present(a, b)
  a(2:n, :) = b(1:n - 1, :)
  where (a < 0) a = 0
  total = sum(a)
  do concurrent (i = 1:n)
    b(i, 1) = total
  end do
  !$acc end kernels
end subroutine

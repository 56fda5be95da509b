subroutine relax(a, b, history, n, change)
  integer :: n, i, j
  real :: a(n, n), b(n, n), history(n), change
  !$acc kernels
  do j = 2, n - 1
    do i = 2, n - 1
      b(i, j) = (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1)) / 4
      change = max(change, abs(b(i, j) - a(i, j)))
    end do
  end do
  do i = 2, n
    history(i) = history(i - 1) + b(i, 2)
  end do
  !$acc end kernels
end subroutine

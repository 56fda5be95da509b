subroutine columns(a, sums, n, m)
  integer :: n, m, i, j
  real :: a(n, m), sums(m), work(n), total
  !$acc parallel loop gang private(work) copyin(a) copyout(sums(1:m:2))
  do j = 1, m, 2
    total = 0
    do i = 1, n
      work(i) = a(i, j)**2
    end do
    do i = 1, n
      total = total + work(n + 1 - i)
    end do
    sums(j) = total
  end do
  if (n > m) then
    !$acc update device(sums(1:m:2)) async(1)
  end if
end subroutine

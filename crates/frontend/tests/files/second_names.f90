subroutine forces(a, b, f, n, g)
  type pair
    real :: x, y
  end type
  integer :: n, i
  real :: a(n, n), b(n, n), g, r, weight
  type(pair) :: f(n), own
  weight(r) = g / (r * r)
  !$acc kernels present(a, b, f)
  do i = 1, n
    own%x = weight(a(i, 1))
    own%y = weight(b(i, 1))
    associate (mine => f(i))
      mine = own
    end associate
  end do
  b = matmul(a, transpose(a))
  b(:, 1) = eoshift(a(:, 1), 1)
  !$acc end kernels
end subroutine

//! The front end, as GCC's driver reaches it.

mod errors;
mod routes;
mod saved_forms;

/// Its report has [`C_REPORT`], and it exits with 0 if its sum is right.
const C_PROGRAM: &str = "int main(void) {
    int squares[100], sum = 0;
    #pragma acc region
    for (int i = 0; i < 100; i++)
        { squares[i] = i * i; sum += squares[i]; }
    return sum != 328350 || squares[9] != 81;
}
";
const C_REPORT: &str = ":4: loop over i: parallel (gang, vector)";

/// The same in Fortran. GCC alone takes neither.
const FORTRAN_PROGRAM: &str = "program squaring
  integer :: squares(100), total, i
  total = 0
  !$acc region copyout(squares)
  do i = 1, 100
    squares(i) = i * i
    total = total + squares(i)
  end do
  !$acc end region
  if (total /= 338350 .or. squares(9) /= 81) stop 1
end program
";
const FORTRAN_REPORT: &str = ":5: loop over i: parallel (gang, vector)";

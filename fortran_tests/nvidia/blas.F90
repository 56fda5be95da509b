! Each routine of BLAS in each precision, in the form that FORM_ names, against Fortran's own arithmetic.
!
! `RUN(s,d,c,z) arguments)` calls a subroutine of BLAS, and `GET(result,s,d,c,z) arguments INTO(result)`
! a function. Each macro opens the list of arguments, since the forms begin it differently.
#if defined FORM_v2
#define MODULE cublas
#define OPEN(name) cublas/**/name/**/_v2(h,
#elif defined FORM_handle
#define MODULE cublas_v2
#define OPEN(name) cublas/**/name(h,
#elif defined FORM_legacy
#define MODULE cublas
#define OPEN(name) cublas/**/name(
#else
#define MODULE cublas
#define OPEN(name) name(
#endif

#if defined FORM_v2 || defined FORM_handle
#define RUN(s,d,c,z) status = PICK(OPEN,s,d,c,z)
#define GET(result,s,d,c,z) RUN(s,d,c,z)
#define INTO(result) , result)
#define IN_PLACE , c, n)
#else
#define RUN(s,d,c,z) call PICK(OPEN,s,d,c,z)
#define GET(result,s,d,c,z) result = PICK(OPEN,s,d,c,z)
#define INTO(result) )
#define IN_PLACE )
#endif
#define SAME(name) name
#define EXPECT call wait(); call expect

#define PICK(macro,s,d,c,z) macro(s)
#define PART c_float
#include "blas.inc"
#undef PICK
#undef PART
#define PICK(macro,s,d,c,z) macro(d)
#define PART c_double
#include "blas.inc"
#undef PICK
#undef PART
#define IS_COMPLEX
#define PICK(macro,s,d,c,z) macro(c)
#define PART c_float
#include "blas.inc"
#undef PICK
#undef PART
#define PICK(macro,s,d,c,z) macro(z)
#define PART c_double
#include "blas.inc"

program blas
  use checks
  use s_checks, only: check_s => check_all
  use d_checks, only: check_d => check_all
  use c_checks, only: check_c => check_all
  use z_checks, only: check_z => check_all
  use, intrinsic :: iso_c_binding
  implicit none
#ifdef FORM_plain
  integer(c_int), parameter :: lazily = 1, skipped = 77
  interface
    type(c_ptr) function dlopen(file, mode) bind(C)
      import
      character(c_char), intent(in) :: file(*)
      integer(c_int), value :: mode
    end function
  end interface
  if (.not. c_associated(dlopen('libblas.so.3' // c_null_char, lazily))) then
    print '(a)', 'skipped: the host has no BLAS'
    stop skipped
  end if
#endif
  call check_s()
  call check_d()
  call check_c()
  call check_z()
  call check_placement()
  print '(a)', 'all 4 precisions agree'
end program

! Compares reductions of every type, operator and shape with the host's results.
! With --time it also prints what a launch of 1 Mi elements takes, in microseconds.
! --no-locks-in-long-vectors leaves out the shape in which GCC's unchanged code hangs.

module integer_1
  use report
  implicit none
#define KIND_ 1
#include "integer.inc"
end module

module integer_2
  use report
  implicit none
#define KIND_ 2
#include "integer.inc"
end module

module integer_4
  use report
  implicit none
#define KIND_ 4
#include "integer.inc"
end module

module integer_8
  use report
  implicit none
#define KIND_ 8
#include "integer.inc"
end module

module real_4
  use report
  implicit none
#define KIND_ 4
#include "real.inc"
end module

module real_8
  use report
  implicit none
#define KIND_ 8
#include "real.inc"
end module

module complex_4
  use report
  implicit none
#define KIND_ 4
#include "complex.inc"
end module

module complex_8
  use report
  implicit none
#define KIND_ 8
#include "complex.inc"
end module

module logical_1
  use report
  implicit none
#define KIND_ 1
#include "logical.inc"
end module

module logical_2
  use report
  implicit none
#define KIND_ 2
#include "logical.inc"
end module

module logical_4
  use report
  implicit none
#define KIND_ 4
#include "logical.inc"
end module

module logical_8
  use report
  implicit none
#define KIND_ 8
#include "logical.inc"
end module

program reductions
  use checks, only: case_name, check, check_placement
  use report, only: choose_size, avoids_hangs, finish, timing
  use integer_1, only: run_integer_1 => run
  use integer_2, only: run_integer_2 => run
  use integer_4, only: run_integer_4 => run
  use integer_8, only: run_integer_8 => run
  use real_4, only: run_real_4 => run
  use real_8, only: run_real_8 => run
  use complex_4, only: run_complex_4 => run
  use complex_8, only: run_complex_8 => run
  use logical_1, only: run_logical_1 => run
  use logical_2, only: run_logical_2 => run
  use logical_4, only: run_logical_4 => run
  use logical_8, only: run_logical_8 => run
  implicit none

  timing = case_name() == '--time'
  avoids_hangs = case_name() == '--no-locks-in-long-vectors'
  call check(timing .or. avoids_hangs .or. command_argument_count() == 0, &
             'the options are --time and --no-locks-in-long-vectors')
  call check_placement()
  call choose_size()
  call run_integer_1('integer(1)')
  call run_integer_2('integer(2)')
  call run_integer_4('integer(4)')
  call run_integer_8('integer(8)')
  call run_real_4('real(4)')
  call run_real_8('real(8)')
  call run_complex_4('complex(4)')
  call run_complex_8('complex(8)')
  call run_logical_1('logical(1)')
  call run_logical_2('logical(2)')
  call run_logical_4('logical(4)')
  call run_logical_8('logical(8)')
  call finish()
end program

! Counts the reduction test's results and times, and makes its data.
module report
  use, intrinsic :: iso_fortran_env, only: int64, real64
  implicit none
  private
  public :: elements, shapes, timing, avoids_hangs, lanes_share_a_lock, noise, rare
  public :: choose_size, microseconds, note_result, note_time, finish

  integer, protected :: elements = 2**20
  character(*), parameter :: shapes(3) = [character(12) :: 'gangs', 'workers', 'long vectors']
  logical :: timing = .false., avoids_hangs = .false.

  integer :: checked = 0, wrong = 0
  real(real64) :: worst = 0
  character(40) :: worst_name = ''

contains

  ! The simulator has far fewer threads to keep busy.
  subroutine choose_size()
    integer :: status
    call get_environment_variable('ACC_RS_SIMULATE', status=status)
    if (status == 0) elements = 2**13
  end subroutine

  ! GCC updates these widths under a lock, and the lane that wins it waits for the lanes that spin.
  logical function lanes_share_a_lock(bits, shape)
    integer, intent(in) :: bits, shape
    lanes_share_a_lock = bits /= 32 .and. bits /= 64 .and. shapes(shape) == 'long vectors'
  end function

  elemental integer function noise(i)
    integer, intent(in) :: i
    noise = int(mod(mod(i * 48271_int64, 2147483647_int64)**2, 2147483629_int64) / 64)
  end function

  ! Whether `i` is one of a few indices spread over the loop.
  elemental logical function rare(i)
    integer, intent(in) :: i
    rare = mod(i, 200000) == 77
  end function

  real(real64) function microseconds()
    integer(int64) :: count, rate
    call system_clock(count, rate)
    microseconds = count * (1d6 / rate)
  end function

  subroutine note_result(right, name)
    logical, intent(in) :: right
    character(*), intent(in) :: name
    checked = checked + 1
    if (right) return
    wrong = wrong + 1
    if (wrong <= 20) print '(/2a)', 'wrong: ', name
  end subroutine

  subroutine note_time(time, name)
    real(real64), intent(in) :: time
    character(*), intent(in) :: name
    if (time <= worst) return
    worst = time
    worst_name = name
  end subroutine

  subroutine finish()
    if (timing) print '(a, i0, 2a)', 'worst: ', nint(worst), ' us for ', trim(worst_name)
    print '(i0, a, i0, a)', wrong, ' of ', checked, ' results are wrong'
    if (wrong > 0) stop 1
  end subroutine
end module

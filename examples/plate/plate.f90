! Heat spreads through a square plate from its one hot edge. Usage: plate CELLS_A_SIDE SWEEPS
!
! It is written as for nvfortran, which finds the parallel loops and the reduction by itself.
! docs/worked-port.md ports it.
program plate
  implicit none
  real(8), allocatable :: old(:, :), new(:, :)
  real(8) :: change
  integer :: cells(0:3), n, sweeps, sweep, band, i, j
  integer(8) :: start, finish, rate

  n = argument(1)
  sweeps = argument(2)
  allocate (old(0:n + 1, 0:n + 1), new(n, n))

  !$acc data create(old, new) copyout(cells)
  !$acc kernels
  old = 0
  old(:, 0) = 100
  cells = 0
  !$acc end kernels

  call system_clock(start, rate)
  do sweep = 1, sweeps
    change = 0
    !$acc kernels
    do j = 1, n
      do i = 1, n
        new(i, j) = (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1)) / 4
        change = max(change, abs(new(i, j) - old(i, j)))
      end do
    end do
    old(1:n, 1:n) = new
    !$acc end kernels
  end do
  call system_clock(finish)

  !$acc kernels
  ! Count the cells in each band of 25 degrees.
  do j = 1, n
    do i = 1, n
      band = int(old(i, j) / 25)
      cells(band) = cells(band) + 1
    end do
  end do
  !$acc end kernels
  !$acc end data

  print '(a, 4(1x, i0))', 'cells in each band:', cells
  print '(a, f8.6)', 'last change: ', change
  print '(a, i0, a)', 'one sweep: ', (finish - start) * 1000000 / rate / sweeps, ' us'

contains

  integer function argument(position)
    integer, intent(in) :: position
    character(20) :: text
    integer :: status

    call get_command_argument(position, text)
    read (text, *, iostat=status) argument
    if (status /= 0) argument = 0
    if (argument < 1) stop 'usage: plate CELLS_A_SIDE SWEEPS'
  end function
end program

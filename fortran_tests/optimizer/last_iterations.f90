! Array assignments in `kernels`, from whose loops gfortran splits the last iteration.
program last_iterations
  use checks
  implicit none
  integer, allocatable :: row(:), table(:, :), cube(:, :, :)
  real, allocatable :: angles(:)
  complex, allocatable :: waves(:)
  integer :: n

  n = 999 + command_argument_count()
  allocate (row(n), table(30, n))
  row = 0
  table = 0
  select case (case_name())
  case ('each_element_is_updated_once')
    !$acc data copy(row, table)
    !$acc kernels
    row(:) = row(:) + 1
    !$acc end kernels
    !$acc kernels
    table(:, :) = table(:, :) + 1
    !$acc end kernels
    !$acc kernels
    where (row > 0) row = 3 * row
    !$acc end kernels
    !$acc end data
    call check(all(row == 3) .and. all(table == 1), 'the last is like the others')
  case ('so_it_is_with_calls_and_in_three_dimensions')
    allocate (angles(n), source=1.0)
    allocate (waves(n), source=(1.0, 0.0))
    allocate (cube(3, 4, n), source=0)
    !$acc data copy(angles, waves, cube)
    !$acc kernels
    angles(:) = angles(:) + sin(angles(:))
    !$acc end kernels
    !$acc kernels
    waves(:) = waves(:) * (0.0, 2.0) + 1
    !$acc end kernels
    !$acc kernels
    cube(:, :, :) = cube(:, :, :) + 1
    !$acc end kernels
    !$acc end data
    call check(all(abs(angles - 1 - sin(1.0)) < 1e-6), 'with maths')
    call check(all(abs(waves - (1.0, 2.0)) < 1e-6), 'with a call that uses the frame')
    call check(all(cube == 1), 'with several ways out of the loop')
  case default
    call unknown_case()
  end select
  call check_placement()
end program

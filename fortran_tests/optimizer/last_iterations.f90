! Array assignments in `kernels`, from whose loops gfortran splits the last iteration.
program last_iterations
  use checks
  implicit none
  integer, allocatable :: row(:), table(:, :)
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
  case default
    call unknown_case()
  end select
  call check_placement()
end program

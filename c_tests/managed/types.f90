! Allocatable arrays and nested derived types in regions, with no deep copy.
program types
  use checks
  use openacc
  implicit none
  integer, parameter :: n = 50000
  type field
    real, allocatable :: values(:)
  end type
  type mesh
    type(field), allocatable :: fields(:)
  end type
  type(mesh) :: grid
  integer :: i, f

  allocate (grid%fields(3))
  do f = 1, 3
    allocate (grid%fields(f)%values(n), source=real(f))
  end do
  select case (case_name())
  case ('nested_types_need_no_clause')
    call add_index()
  case ('a_deep_copy_does_no_harm')
    !$acc enter data copyin(grid)
    !$acc enter data copyin(grid%fields)
    do f = 1, 3
      !$acc enter data copyin(grid%fields(f)%values)
    end do
    call add_index()
    do f = 1, 3
      !$acc exit data copyout(grid%fields(f)%values)
    end do
    !$acc exit data delete(grid%fields)
    !$acc exit data delete(grid)
  case ('arrays_are_present_without_a_clause')
    do f = 1, 3
      call check(acc_is_present(grid%fields(f)%values), 'it is present')
      call add_index_to(grid%fields(f)%values)
    end do
  case default
    call unknown_case()
  end select
  call check(all([(nint(grid%fields(f)%values(n)), f = 1, 3)] == n + [1, 2, 3]), 'each field was changed')
  call check_placement()

contains

  subroutine add_index()
    !$acc parallel loop collapse(2)
    do f = 1, 3
      do i = 1, n
        grid%fields(f)%values(i) = grid%fields(f)%values(i) + i
      end do
    end do
  end subroutine

  subroutine add_index_to(values)
    real, intent(inout) :: values(:)
    !$acc parallel loop default(present)
    do i = 1, n
      values(i) = values(i) + i
    end do
  end subroutine
end program

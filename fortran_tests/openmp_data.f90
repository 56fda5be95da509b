! `omp target` regions beside OpenACC's, on arrays that go by their descriptors.
program openmp_data
  use arrays
  use checks
  use openacc
  implicit none
  integer, allocatable :: a(:)
  integer :: i

  allocate(a(n))
  call fill(a, 10)
  select case (case_name())
  case ('openmp_sees_what_openacc_mapped')
    !$acc enter data copyin(a)
    call add_with_both()
    !$acc exit data copyout(a)
  case ('openacc_sees_what_openmp_mapped')
    !$omp target enter data map(to: a)
    call add_with_both()
    !$omp target exit data map(from: a)
  case default
    call unknown_case()
  end select
  call check(first_on_host(a) == 21, 'both regions worked on one copy')
  call check(.not. acc_is_present(a), 'which has gone')
  call check_placement()

contains

  subroutine add_with_both()
    !$acc parallel loop present(a)
    do i = 1, n
      a(i) = a(i) + 1
    end do
    !$omp target teams distribute parallel do map(tofrom: a)
    do i = 1, n
      a(i) = a(i) + 10
    end do
    call check(first_on_host(a) == 10, 'nothing was copied back')
  end subroutine
end program

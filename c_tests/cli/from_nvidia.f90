! NVIDIA's idioms in the Fortran that plain GCC takes. Each case opens with what NVIDIA's compilers accept.
module fields
  implicit none
  ! was: !$acc mirror(field)
  integer, allocatable :: field(:)
  !$acc declare create(field)
end module

program from_nvidia
  use accel_lib
  use checks
  implicit none
  integer, parameter :: n = 100
  integer :: values(n), i

  values = 0
  select case (case_name())
  case ('routines_replace_init_set_and_shutdown')
    ! was: !$acc init, !$acc set device_num(0), !$acc shutdown
    call acc_init(acc_get_device_type())
    call acc_set_device_num(0, acc_get_device_type())
    call fill_in_gangs(values)
    call acc_shutdown(acc_get_device_type())
  case ('kernels_replaces_region')
    ! was: !$acc region
    !$acc kernels copyout(values)
    do i = 1, n
      values(i) = i * i
    end do
    !$acc end kernels
  case ('a_declared_array_is_created_after_allocation')
    call fill_module_array()
  case ('present_replaces_reflected')
    ! was: !$acc data region copyout(values)
    !$acc data copyout(values)
    call fill_present(values)
    !$acc end data
  case ('vector_length_replaces_the_argument_of_vector')
    call fill_in_gangs(values)
  case ('atomics_replace_an_array_reduction')
    call count_atomically()
  case ('collapsed_loops_replace_do_concurrent')
    call fill_as_matrix(values)
  case ('a_c_pointer_holds_a_stream') ! CALLS_CUDA ON fake gpu
    call fill_on_shared_stream(values)
  case default
    call unknown_case()
  end select
  call check(all(values == [(i * i, i=1, n)]), 'the values are the squares')
  call check_placement()

contains

  ! was: allocate (field(n)) alone
  subroutine fill_module_array()
    use fields
    allocate (field(n), source=0)
    !$acc enter data create(field)
    !$acc parallel loop present(field)
    do i = 1, n
      field(i) = i * i
    end do
    call check(all(field == 0), "the host's array is its own")
    !$acc update self(field)
    values = field
    !$acc exit data delete(field)
    deallocate (field)
  end subroutine

  ! was: !$acc reflected(squares)
  subroutine fill_present(squares)
    integer :: squares(n), k
    !$acc parallel loop present(squares)
    do k = 1, n
      squares(k) = k * k
    end do
  end subroutine

  ! was: !$acc parallel loop gang vector(128)
  subroutine fill_in_gangs(squares)
    integer :: squares(n), k
    !$acc parallel loop gang vector vector_length(128) copyout(squares)
    do k = 1, n
      squares(k) = k * k
    end do
  end subroutine

  ! was: !$acc parallel loop reduction(+:counts)
  subroutine count_atomically()
    integer :: counts(n), k, bin
    counts = 0
    !$acc parallel loop copy(counts) private(bin)
    do k = 0, n * n - 1
      bin = mod(k, n) + 1
      if (k / n < bin) then
        !$acc atomic update
        counts(bin) = counts(bin) + bin
      end if
    end do
    values = counts
  end subroutine

  ! was: do concurrent (column = 1:10, row = 1:10)
  subroutine fill_as_matrix(squares)
    integer :: squares(10, 10), row, column
    !$acc parallel loop collapse(2) copyout(squares)
    do column = 1, 10
      do row = 1, 10
        squares(row, column) = (10 * (column - 1) + row)**2
      end do
    end do
  end subroutine

  ! was: integer(cuda_stream_kind) :: stream
  subroutine fill_on_shared_stream(squares)
    use, intrinsic :: iso_c_binding, only: c_associated, c_ptr
    integer :: squares(n), k
    type(c_ptr) :: stream
    !$acc enter data create(squares) async(1)
    stream = acc_get_cuda_stream(1)
    call check(c_associated(stream), 'the queue has a stream')
    call acc_set_cuda_stream(2, stream)
    !$acc parallel loop present(squares) async(2)
    do k = 1, n
      squares(k) = k * k
    end do
    !$acc exit data copyout(squares) async(1)
    !$acc wait(1)
  end subroutine
end program

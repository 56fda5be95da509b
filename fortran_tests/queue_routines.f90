! The queue routines that only our modules declare. A download into pinned memory truly runs in
! the background, so its result shows whether a wait has waited.
program fortran_queue_routines
  use, intrinsic :: iso_c_binding
  use accel_lib
  use arrays
  use checks
  implicit none
  integer, pointer, contiguous :: a(:)
  integer :: last, expected

  last = acc_get_num_devices(acc_device_nvidia) - 1
  call c_f_pointer(acc_malloc_host(int(bytes, c_size_t)), a, [n])
  expected = 10
  call fill(a, expected)
  call acc_set_device_num(last, acc_device_nvidia)
  call acc_copyin(a)

  select case (case_name())
  case ('waits_and_tests_reach_another_device')
    call another_device()
  case ('wait_any_counts_from_one')
    call any_queue()
  case ('the_default_queue_can_be_set')
    call default_queue()
  case ('queues_can_share_a_cuda_stream') ! CALLS_CUDA ON fake gpu
    call streams()
  case ('the_programs_own_memory_can_be_pinned')
    call pinning()
  case default
    call unknown_case()
  end select

  call acc_set_device_num(last, acc_device_nvidia)
  call acc_delete(a)
  call acc_free_host(c_loc(a))
  call check_placement()

contains

  ! Queues slow work on the last device, and leaves the given device current.
  subroutine start_work(queue, current)
    integer, intent(in) :: queue, current
    call acc_set_device_num(last, acc_device_nvidia)
    call add_slowly(a, 1, queue)
    call acc_update_self_async(a, queue)
    expected = expected + 1
    call acc_set_device_num(current, acc_device_nvidia)
  end subroutine

  subroutine check_done(routine)
    character(*), intent(in) :: routine
    call check(first_on_host(a) == expected, 'the work is done after ' // routine)
  end subroutine

  subroutine another_device()
    call start_work(1, 0)
    call acc_wait_device(1, last)
    call check_done('acc_wait_device')
    call start_work(1, 0)
    call acc_wait_all_device(last)
    call check_done('acc_wait_all_device')
    call start_work(1, 0)
    call acc_wait_device_async(1, 2, last)
    call acc_wait(2)
    call check_done('acc_wait_device_async')
    call start_work(1, 0)
    call acc_wait_all_device_async(2, last)
    call acc_wait(2)
    call check_done('acc_wait_all_device_async')
    call start_work(1, 0)
    do while (.not. acc_async_test_device(1, last))
    end do
    call check_done('acc_async_test_device')
    call start_work(1, 0)
    do while (.not. acc_async_test_all_device(last))
    end do
    call check_done('acc_async_test_all_device')
  end subroutine

  subroutine any_queue()
    call start_work(5, last)
    call check(acc_wait_any(2, [acc_async_sync, 5]) == 2, 'it gives the second')
    call check_done('acc_wait_any')
    call start_work(5, 0)
    call check(acc_wait_any_device(2, [5, acc_async_sync], last) == 1, 'it gives the first')
    call check_done('acc_wait_any_device')
    call check(acc_wait_any(1, [acc_async_sync]) == -1, 'there is none to wait for')
  end subroutine

  subroutine default_queue()
    integer :: initial
    initial = acc_get_default_async()
    call check(initial >= 0, 'it is an ordinary number')
    call acc_set_default_async(7)
    call check(acc_get_default_async() == 7, 'it was set')
    call start_work(acc_async_noval, last)
    call acc_wait(7)
    call check_done('a wait for the new default')
    call acc_set_default_async(acc_async_default)
    call check(acc_get_default_async() == initial, 'it was reset')
  end subroutine

  subroutine streams()
    call check(c_associated(acc_get_current_cuda_context()), 'there is a context')
    call check(c_associated(acc_get_current_cuda_device()), 'there is a device')
    call start_work(1, last)
    call acc_set_cuda_stream(2, acc_get_cuda_stream(1))
    call check(c_associated(acc_get_cuda_stream(2), acc_get_cuda_stream(1)), 'it was set')
    call acc_wait(2)
    call check_done('a wait for the other queue on its stream')
  end subroutine

  subroutine pinning()
    integer, allocatable, target :: own(:)
    allocate (own(n))
    call fill(own, 20)
    call acc_pin_host(own, int(bytes, c_size_t))
    call acc_copyin(own)
    call add_slowly(own, 1, 1)
    call acc_copyout_async(own, 1)
    ! Only the fake driver holds work back for certain until someone waits for it.
    if (running_on('fake')) call check(first_on_host(own) == 20, 'the download overlaps')
    call acc_wait(1)
    call check(first_on_host(own) == 21, 'the download arrived')
    call acc_unpin_host(own)
  end subroutine
end program

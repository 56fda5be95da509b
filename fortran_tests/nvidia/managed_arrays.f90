! Memory that both the tests and CUDA's libraries can reach.
module managed_arrays
  use checks
  use cudafor
  implicit none
  private
  public :: managed, ok, finish

contains

  ! It is the host's own where the test runs on the host, and is never freed.
  type(c_ptr) function managed(bytes)
    integer, intent(in) :: bytes
    integer(c_int64_t), pointer :: words(:)
    if (running_on('host')) then
      allocate (words(bytes / 8 + 1))
      managed = c_loc(words)
    else
      call ok(cudaMallocManaged(managed, bytes, cudaMemAttachGlobal), 'cudaMallocManaged')
    end if
  end function

  subroutine ok(status, routine)
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: routine
    character(12) :: number
    write (number, '(i0)') status
    call check(status == 0, routine // ' succeeds, but it gave ' // trim(number))
  end subroutine

  ! Checks a routine's status, and waits for what it has queued.
  subroutine finish(status, routine)
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: routine
    call ok(status, routine)
    if (.not. running_on('host')) call ok(cudaDeviceSynchronize(), 'the work of ' // routine)
  end subroutine
end module

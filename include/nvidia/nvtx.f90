! Ranges and marks on Nsight's timeline. They need no toolkit.
module nvtx
  use acc_rs_cuda_types
  implicit none

  integer(c_int), parameter :: NVTX_COLOR_ARGB = 1, NVTX_MESSAGE_TYPE_ASCII = 1

  type, bind(C) :: nvtxEventAttributes
    integer(c_int16_t) :: version = 3, size = 48
    integer(c_int) :: category = 0, colorType = NVTX_COLOR_ARGB, color = 0, payloadType = 0, reserved0 = 0
    integer(c_int64_t) :: payload = 0
    integer(c_int) :: messageType = NVTX_MESSAGE_TYPE_ASCII
    type(c_ptr) :: message = c_null_ptr
  end type

  type, bind(C) :: nvtxRangeId
    integer(c_int64_t) :: id
  end type

  interface
    integer(c_int) function nvtxRangePushA(message) bind(C, name='nvtxRangePushA')
      import
      character(kind=c_char), intent(in) :: message(*)
    end function

    integer(c_int) function nvtxRangePushEx(event) bind(C, name='nvtxRangePushEx')
      import
      type(nvtxEventAttributes), intent(in) :: event
    end function

    integer(c_int) function nvtxRangePop() bind(C, name='nvtxRangePop')
      import
    end function

    type(nvtxRangeId) function nvtxRangeStartA(message) bind(C, name='nvtxRangeStartA')
      import
      character(kind=c_char), intent(in) :: message(*)
    end function

    type(nvtxRangeId) function nvtxRangeStartEx(event) bind(C, name='nvtxRangeStartEx')
      import
      type(nvtxEventAttributes), intent(in) :: event
    end function

    subroutine nvtxRangeEnd(range) bind(C, name='nvtxRangeEnd')
      import
      type(nvtxRangeId), value :: range
    end subroutine

    subroutine nvtxMarkA(message) bind(C, name='nvtxMarkA')
      import
      character(kind=c_char), intent(in) :: message(*)
    end subroutine

    subroutine nvtxMarkEx(event) bind(C, name='nvtxMarkEx')
      import
      type(nvtxEventAttributes), intent(in) :: event
    end subroutine
  end interface

contains

  ! `id` sets apart kinds of range.
  subroutine nvtxStartRange(label, id)
    use acc_rs_arguments, only: as_int
    character(*), intent(in) :: label
    class(*), intent(in), optional :: id
    character(len_trim(label) + 1), target :: message
    type(nvtxEventAttributes) :: event
    integer :: depth
    message = trim(label) // c_null_char
    event%message = c_loc(message)
    if (present(id)) event%category = as_int(id)
    depth = nvtxRangePushEx(event)
  end subroutine

  subroutine nvtxEndRange()
    integer :: depth
    depth = nvtxRangePop()
  end subroutine

  integer(c_int) function nvtxRangePush(message)
    character(*), intent(in) :: message
    nvtxRangePush = nvtxRangePushA(trim(message) // c_null_char)
  end function

  type(nvtxRangeId) function nvtxRangeStart(message)
    character(*), intent(in) :: message
    nvtxRangeStart = nvtxRangeStartA(trim(message) // c_null_char)
  end function

  subroutine nvtxMark(message)
    character(*), intent(in) :: message
    call nvtxMarkA(trim(message) // c_null_char)
  end subroutine
end module

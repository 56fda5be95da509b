! Converts the arguments of NVIDIA's modules to those of C, and declares the helpers in C.
module acc_rs_arguments
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64
  implicit none
  private :: int8, int16, int32, int64, as_choice

  interface
    ! The address of data. A c_ptr is refused unless it is null.
    type(c_ptr) function acc_rs_address_of(x)
      import
      type(*), dimension(..), target :: x
    end function

    ! The address of `x`, or of a copy in `room` if it is on the host and not aligned for CUDA.
    type(c_ptr) function aligned(x, room) bind(C, name='acc_rs_aligned')
      import
      complex(c_double), target :: x, room(2)
    end function

    subroutine put_back(x, room) bind(C, name='acc_rs_put_back')
      import
      complex(c_double), target :: x, room(2)
    end subroutine

    integer(c_int) function suit_pointer_mode(handle, scalar) bind(C, name='acc_rs_suit_pointer_mode')
      import
      type(c_ptr), value :: handle
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: scalar
      type(*), dimension(*) :: scalar
    end function

    subroutine restore_pointer_mode(handle, mode) bind(C, name='acc_rs_restore_pointer_mode')
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: mode
    end subroutine

    subroutine note_status(status) bind(C, name='acc_rs_note_cublas_status')
      import
      integer(c_int), value :: status
    end subroutine

    logical(c_bool) function is_for_cublas(x) bind(C, name='acc_rs_is_for_cublas')
      import
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: x
      type(*), dimension(*) :: x
    end function

    subroutine finish_if_managed(x) bind(C, name='acc_rs_finish_if_managed')
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: x
      type(*), dimension(*) :: x
    end subroutine

    type(c_funptr) function host_blas(symbol) bind(C, name='acc_rs_host_blas')
      import
      character(kind=c_char), intent(in) :: symbol(*)
    end function
  end interface

contains

  ! An integer of any kind, or a stream in a c_ptr. What is left out is 0.
  integer(c_int64_t) function as_long(x)
    class(*), intent(in), optional :: x
    character(*), parameter :: complaint = 'acc-rs: a CUDA routine takes an integer where it was given none'
    as_long = 0
    if (.not. present(x)) return
    select type (x)
    type is (integer(int32))
      as_long = x
    type is (integer(int64))
      as_long = x
    type is (integer(int16))
      as_long = x
    type is (integer(int8))
      as_long = x
    type is (real(c_double))
      error stop complaint
    class default
      ! A c_ptr cannot be selected by its type.
      if (storage_size(x) /= storage_size(as_long)) error stop complaint
      as_long = transfer(x, as_long)
    end select
  end function

  integer(c_int) function as_int(x)
    class(*), intent(in) :: x
    integer(c_int64_t) :: long
    long = as_long(x)
    if (abs(long) > huge(as_int)) error stop 'acc-rs: an argument of a CUDA routine does not fit in 32 bits'
    as_int = int(long, c_int)
  end function

  character function as_letter(x)
    class(*), intent(in) :: x
    select type (x)
    type is (character(*))
      as_letter = x
    class default
      error stop 'acc-rs: a BLAS routine takes a letter where it was given none'
    end select
  end function

  ! One of cuBLAS's constants, or the letter for it, which is in each case in the order of `letters`.
  integer(c_int) function as_choice(x, letters)
    class(*), intent(in) :: x
    character(*), intent(in) :: letters
    select type (x)
    type is (character(*))
      as_choice = mod(index(letters, as_letter(x)) - 1, len(letters) / 2)
      if (as_choice < 0) error stop 'acc-rs: a BLAS routine was given a letter that is not one of ' // letters
    class default
      as_choice = as_int(x)
    end select
  end function

  integer(c_int) function as_operation(x)
    class(*), intent(in) :: x
    as_operation = as_choice(x, 'NTCntc')
  end function

  integer(c_int) function as_fill(x)
    class(*), intent(in) :: x
    as_fill = as_choice(x, 'LUlu')
  end function

  integer(c_int) function as_diagonal(x)
    class(*), intent(in) :: x
    as_diagonal = as_choice(x, 'NUnu')
  end function

  integer(c_int) function as_side(x)
    class(*), intent(in) :: x
    as_side = as_choice(x, 'LRlr')
  end function

  ! A string of C's that lives on.
  function as_text(string) result(text)
    type(c_ptr), intent(in) :: string
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    interface
      integer(c_size_t) function strlen(string) bind(C)
        import
        type(c_ptr), value :: string
      end function
    end interface
    call c_f_pointer(string, letters, [strlen(string)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function
end module

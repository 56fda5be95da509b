! cuSPARSE's generic routines, against products of the dense matrix.
program cusparse_module
  use checks
  use cudafor
  use cusparse
  use managed_arrays
  use openacc
  implicit none
  integer, parameter :: n = 3, nnz = 5
  integer, parameter :: plain = CUSPARSE_OPERATION_NON_TRANSPOSE, i32 = CUSPARSE_INDEX_32I, &
    from_one = CUSPARSE_INDEX_BASE_ONE, f64 = CUDA_R_64F
  integer, parameter :: starts(*) = [1, 2, 4, 6], rows(*) = [1, 2, 2, 3, 3], columns(*) = [1, 1, 2, 2, 3]
  real(c_double), parameter :: entries(*) = [2, 1, 4, 3, 8], dense(n, n) = reshape([2, 1, 0, 0, 4, 3, 0, 0, 8], [n, n])
  real(c_double), parameter :: other(n, n) = reshape([1, 2, 3, 4, 5, 6, 7, 8, 9], [n, n])
  type(cusparseHandle) :: h
  type(cusparseSpMatDescr) :: a
  type(cusparseDnVecDescr) :: vx, vy
  type(cusparseDnMatDescr) :: mb, mc
  real(c_double), pointer :: values(:), x(:), y(:), b(:), c(:)
  integer(c_int64_t) :: bytes
  integer(c_int) :: found

  values => reals(entries)
  x => reals(other(:, 1))
  y => reals(other(:, 2))
  b => reals([other])
  c => reals([0 * other])
  call ok(cusparseCreate(h), 'cusparseCreate')
  call ok(cusparseCreateCsr(a, n, n, nnz, integers(starts), integers(columns), c_loc(values), i32, i32, from_one, f64), 'cusparseCreateCsr')
  call ok(cusparseCreateDnVec(vx, n, x, f64), 'cusparseCreateDnVec')
  call ok(cusparseCreateDnVec(vy, n, y, f64), 'cusparseCreateDnVec')
  call ok(cusparseCreateDnMat(mb, n, n, n, b, f64, CUSPARSE_ORDER_COL), 'cusparseCreateDnMat')
  call ok(cusparseCreateDnMat(mc, n, n, n, c, f64, CUSPARSE_ORDER_COL), 'cusparseCreateDnMat')
  select case (case_name())
  case ('settings_are_kept')
    call change_settings()
  case ('each_format_multiplies_a_vector')
    call multiply_vectors()
  case ('matrices_multiply')
    call multiply_matrices()
  case ('two_sparse_matrices_multiply')
    call multiply_sparse_matrices()
  case ('triangles_are_solved')
    call solve()
  case ('dense_and_sparse_convert')
    call convert()
  case default
    call unknown_case()
  end select
  call ok(cusparseDestroyDnVec(vx), 'cusparseDestroyDnVec')
  call ok(cusparseDestroyDnMat(mb), 'cusparseDestroyDnMat')
  call ok(cusparseDestroySpMat(a), 'cusparseDestroySpMat')
  call ok(cusparseDestroy(h), 'cusparseDestroy')
  call check_placement()

contains

  function reals(initial)
    real(c_double), intent(in) :: initial(:)
    real(c_double), pointer :: reals(:)
    call c_f_pointer(managed(8 * size(initial)), reals, shape(initial))
    reals = initial
  end function

  type(c_devptr) function integers(initial)
    integer, intent(in) :: initial(:)
    integer, pointer :: words(:)
    integers = managed(4 * size(initial))
    call c_f_pointer(integers, words, shape(initial))
    words = initial
  end function

  type(c_devptr) function buffer()
    buffer = acc_malloc(max(bytes, 1_c_int64_t))
  end function

  subroutine expect(claim, found, wanted)
    character(*), intent(in) :: claim
    real(c_double), intent(in) :: found(:), wanted(:)
    call check(all(abs(found - wanted) < 1d-12), claim // ' gives the right result')
  end subroutine

  subroutine change_settings()
    type(cusparseMatDescr) :: old
    integer(cuda_stream_kind) :: stream, kept
    call ok(cusparseGetVersion(h, found), 'cusparseGetVersion')
    call check(found >= 11000, 'there is a version')
    call ok(cudaStreamCreate(stream), 'cudaStreamCreate')
    call ok(cusparseSetStream(h, stream), 'cusparseSetStream')
    call ok(cusparseGetStream(h, kept), 'cusparseGetStream')
    call check(kept == stream, 'the stream is kept')
    call ok(cusparseSetPointerMode(h, CUSPARSE_POINTER_MODE_DEVICE), 'cusparseSetPointerMode')
    call ok(cusparseGetPointerMode(h, found), 'cusparseGetPointerMode')
    call check(found == CUSPARSE_POINTER_MODE_DEVICE, 'the mode is kept')
    call check(cusparseGetErrorName(CUSPARSE_STATUS_ZERO_PIVOT) == 'CUSPARSE_STATUS_ZERO_PIVOT', 'errors are named')
    call check(index(cusparseGetErrorString(CUSPARSE_STATUS_ZERO_PIVOT), 'pivot') > 0, 'errors are described')
    call ok(cusparseCreateMatDescr(old), 'cusparseCreateMatDescr')
    call ok(cusparseSetMatType(old, CUSPARSE_MATRIX_TYPE_TRIANGULAR), 'cusparseSetMatType')
    call ok(cusparseSetMatIndexBase(old, from_one), 'cusparseSetMatIndexBase')
    call ok(cusparseSetMatFillMode(old, CUSPARSE_FILL_MODE_UPPER), 'cusparseSetMatFillMode')
    call ok(cusparseSetMatDiagType(old, CUSPARSE_DIAG_TYPE_UNIT), 'cusparseSetMatDiagType')
    call check(all([cusparseGetMatType(old), cusparseGetMatIndexBase(old), cusparseGetMatFillMode(old), cusparseGetMatDiagType(old)] &
      == [CUSPARSE_MATRIX_TYPE_TRIANGULAR, from_one, CUSPARSE_FILL_MODE_UPPER, CUSPARSE_DIAG_TYPE_UNIT]), 'the descriptor keeps them')
    call ok(cusparseDestroyMatDescr(old), 'cusparseDestroyMatDescr')
  end subroutine

  subroutine multiply(matrix, format, wanted)
    type(cusparseSpMatDescr), intent(in) :: matrix
    integer, intent(in) :: format
    real(c_double), intent(in) :: wanted(n, n)
    call ok(cusparseSpMatGetFormat(matrix, found), 'cusparseSpMatGetFormat')
    call check(found == format, 'the matrix has its format')
    call ok(cusparseSpMV_bufferSize(h, plain, 2d0, matrix, vx, 0d0, vy, f64, CUSPARSE_SPMV_ALG_DEFAULT, bytes), 'cusparseSpMV_bufferSize')
    call finish(cusparseSpMV(h, plain, 2d0, matrix, vx, 0d0, vy, f64, CUSPARSE_SPMV_ALG_DEFAULT, buffer()), 'cusparseSpMV')
    call expect('cusparseSpMV', y, 2 * matmul(wanted, x))
  end subroutine

  subroutine multiply_vectors()
    type(cusparseSpMatDescr) :: csc, coo
    type(cusparseSpVecDescr) :: sparse
    real(c_double) :: total, mapped(nnz)
    call multiply(a, CUSPARSE_FORMAT_CSR, dense)
    call ok(cusparseCreateCsc(csc, n, n, nnz, integers(starts), integers(columns), c_loc(values), i32, i32, from_one, f64), 'cusparseCreateCsc')
    call multiply(csc, CUSPARSE_FORMAT_CSC, transpose(dense))
    call ok(cusparseCreateCoo(coo, n, n, nnz, integers(rows), integers(columns), c_loc(values), i32, from_one, f64), 'cusparseCreateCoo')
    x => reals(other(:, 3))
    call ok(cusparseDnVecSetValues(vx, x), 'cusparseDnVecSetValues')
    mapped = -entries
    !$acc data copyin(mapped)
    !$acc host_data use_device(mapped)
    call ok(cusparseSpMatSetValues(coo, mapped), 'cusparseSpMatSetValues')
    !$acc end host_data
    call multiply(coo, CUSPARSE_FORMAT_COO, -dense)
    !$acc end data

    call ok(cusparseCreateSpVec(sparse, n, 2, integers([1, 3]), c_loc(values), i32, from_one, f64), 'cusparseCreateSpVec')
    call ok(cusparseSpVV_bufferSize(h, plain, sparse, vx, total, f64, bytes), 'cusparseSpVV_bufferSize')
    call finish(cusparseSpVV(h, plain, sparse, vx, total, f64, buffer()), 'cusparseSpVV')
    call expect('cusparseSpVV', [total], [sum(entries(:2) * x(::2))])
    call ok(cusparseDestroySpVec(sparse), 'cusparseDestroySpVec')
  end subroutine

  subroutine multiply_matrices()
    integer, parameter :: algorithm = CUSPARSE_SPMM_CSR_ALG3
    real(c_double) :: full(n, n)
    type(c_devptr) :: work
    integer :: i
    c => reals([other])
    call ok(cusparseDnMatSetValues(mc, c), 'cusparseDnMatSetValues')
    call ok(cusparseSpMM_bufferSize(h, plain, plain, 1d0, a, mb, 3d0, mc, f64, algorithm, bytes), 'cusparseSpMM_bufferSize')
    work = buffer()
    call ok(cusparseSpMM_preprocess(h, plain, plain, 1d0, a, mb, 3d0, mc, f64, algorithm, work), 'cusparseSpMM_preprocess')
    call finish(cusparseSpMM(h, plain, plain, 1d0, a, mb, 3d0, mc, f64, algorithm, work), 'cusparseSpMM')
    call expect('cusparseSpMM', c, [matmul(dense, other) + 3 * other])

    call ok(cusparseSDDMM_bufferSize(h, plain, plain, 1d0, mb, mb, 0d0, a, f64, CUSPARSE_SDDMM_ALG_DEFAULT, bytes), 'cusparseSDDMM_bufferSize')
    call finish(cusparseSDDMM(h, plain, plain, 1d0, mb, mb, 0d0, a, f64, CUSPARSE_SDDMM_ALG_DEFAULT, buffer()), 'cusparseSDDMM')
    full = matmul(other, other)
    call expect('cusparseSDDMM', values, [(full(rows(i), columns(i)), i = 1, nnz)])
  end subroutine

  ! Gives a matrix the arrays for the entries that cuSPARSE has counted.
  subroutine make_room(matrix, its_starts, count)
    type(cusparseSpMatDescr), intent(in) :: matrix
    type(c_devptr), intent(in) :: its_starts
    integer, intent(in) :: count
    integer(c_int64_t) :: height, width, counted
    call ok(cusparseSpMatGetSize(matrix, height, width, counted), 'cusparseSpMatGetSize')
    call check(all([height, width, counted] == [n, n, count]), 'the entries are counted')
    call ok(cusparseCsrSetPointers(matrix, its_starts, managed(4 * count), managed(8 * count)), 'cusparseCsrSetPointers')
  end subroutine

  subroutine expect_matrix(claim, matrix, wanted)
    character(*), intent(in) :: claim
    type(cusparseSpMatDescr), intent(in) :: matrix
    real(c_double), intent(in) :: wanted(n, n)
    call ok(cusparseSparseToDense_bufferSize(h, matrix, mc, CUSPARSE_SPARSETODENSE_ALG_DEFAULT, bytes), 'cusparseSparseToDense_bufferSize')
    call finish(cusparseSparseToDense(h, matrix, mc, CUSPARSE_SPARSETODENSE_ALG_DEFAULT, buffer()), 'cusparseSparseToDense')
    call expect(claim, c, [wanted])
  end subroutine

  subroutine multiply_sparse_matrices()
    integer, parameter :: algorithm = CUSPARSE_SPGEMM_DEFAULT
    type(cusparseSpGEMMDescr) :: state
    type(cusparseSpMatDescr) :: square
    type(c_devptr) :: its_starts, work
    integer(c_int8_t), pointer :: none(:) => null()
    its_starts = managed(4 * (n + 1))
    call ok(cusparseCreateCsr(square, n, n, 0, its_starts, c_null_ptr, c_null_ptr, i32, i32, from_one, f64), 'cusparseCreateCsr')
    call ok(cusparseSpGEMM_createDescr(state), 'cusparseSpGEMM_createDescr')
    call ok(cusparseSpGEMM_workEstimation(h, plain, plain, 1d0, a, a, 0d0, square, f64, algorithm, state, bytes, none), 'sizing')
    work = buffer()
    call ok(cusparseSpGEMM_workEstimation(h, plain, plain, 1d0, a, a, 0d0, square, f64, algorithm, state, bytes, work), 'estimating')
    call ok(cusparseSpGEMM_compute(h, plain, plain, 1d0, a, a, 0d0, square, f64, algorithm, state, bytes, none), 'sizing again')
    work = buffer()
    call ok(cusparseSpGEMM_compute(h, plain, plain, 1d0, a, a, 0d0, square, f64, algorithm, state, bytes, work), 'computing')
    call make_room(square, its_starts, 6)
    call ok(cusparseSpGEMM_copy(h, plain, plain, 1d0, a, a, 0d0, square, f64, algorithm, state), 'cusparseSpGEMM_copy')
    call expect_matrix('cusparseSpGEMM', square, matmul(dense, dense))
    call ok(cusparseSpGEMM_destroyDescr(state), 'cusparseSpGEMM_destroyDescr')
  end subroutine

  subroutine solve()
    integer, parameter :: sv = CUSPARSE_SPSV_ALG_DEFAULT, sm = CUSPARSE_SPSM_ALG_DEFAULT
    type(cusparseSpSVDescr) :: one
    type(cusparseSpSMDescr) :: many
    call ok(cusparseSpMatSetAttribute(a, CUSPARSE_SPMAT_FILL_MODE, CUSPARSE_FILL_MODE_LOWER, 4), 'cusparseSpMatSetAttribute')
    call ok(cusparseSpSV_createDescr(one), 'cusparseSpSV_createDescr')
    call ok(cusparseSpSV_bufferSize(h, plain, 1d0, a, vx, vy, f64, sv, one, bytes), 'cusparseSpSV_bufferSize')
    call ok(cusparseSpSV_analysis(h, plain, 1d0, a, vx, vy, f64, sv, one, buffer()), 'cusparseSpSV_analysis')
    call finish(cusparseSpSV_solve(h, plain, 1d0, a, vx, vy, f64, sv, one), 'cusparseSpSV_solve')
    call expect('cusparseSpSV', matmul(dense, y), x)
    call ok(cusparseSpSV_destroyDescr(one), 'cusparseSpSV_destroyDescr')
    call ok(cusparseSpSM_createDescr(many), 'cusparseSpSM_createDescr')
    call ok(cusparseSpSM_bufferSize(h, plain, plain, 1d0, a, mb, mc, f64, sm, many, bytes), 'cusparseSpSM_bufferSize')
    call ok(cusparseSpSM_analysis(h, plain, plain, 1d0, a, mb, mc, f64, sm, many, buffer()), 'cusparseSpSM_analysis')
    call finish(cusparseSpSM_solve(h, plain, plain, 1d0, a, mb, mc, f64, sm, many), 'cusparseSpSM_solve')
    call expect('cusparseSpSM', [matmul(dense, reshape(c, [n, n]))], b)
    call ok(cusparseSpSM_destroyDescr(many), 'cusparseSpSM_destroyDescr')
  end subroutine

  subroutine convert()
    integer, parameter :: algorithm = CUSPARSE_DENSETOSPARSE_ALG_DEFAULT
    type(cusparseSpMatDescr) :: sparse
    type(c_devptr) :: its_starts, work
    b = [dense]
    its_starts = managed(4 * (n + 1))
    call ok(cusparseCreateCsr(sparse, n, n, 0, its_starts, c_null_ptr, c_null_ptr, i32, i32, from_one, f64), 'cusparseCreateCsr')
    call ok(cusparseDenseToSparse_bufferSize(h, mb, sparse, algorithm, bytes), 'cusparseDenseToSparse_bufferSize')
    work = buffer()
    call ok(cusparseDenseToSparse_analysis(h, mb, sparse, algorithm, work), 'cusparseDenseToSparse_analysis')
    call make_room(sparse, its_starts, nnz)
    call ok(cusparseDenseToSparse_convert(h, mb, sparse, algorithm, work), 'cusparseDenseToSparse_convert')
    call expect_matrix('the round trip', sparse, dense)
  end subroutine
end program

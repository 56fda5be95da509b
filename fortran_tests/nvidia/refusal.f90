! A copy from a c_ptr to an array leaves in doubt whether its count is of bytes or of elements.
program refusal
  use cudafor
  implicit none
  integer, target :: counts(2) = 0

  print *, cudaMemcpy(counts, c_loc(counts(2)), 1)
end program

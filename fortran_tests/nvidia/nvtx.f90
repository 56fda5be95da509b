! Each kind of NVTX range and mark, for a stand-in of Nsight that prints them.
program nvtx_module
  use checks
  use nvtx
  implicit none
  character(6), target :: message = 'event' // c_null_char
  type(nvtxEventAttributes) :: event
  integer :: depths(6)

  event%message = c_loc(message)
  call nvtxStartRange('outer   ')
  call nvtxStartRange('coloured', 3)
  depths(1) = nvtxRangePush('pushed')
  depths(2) = nvtxRangePushA('from C' // c_null_char)
  depths(3) = nvtxRangePushEx(event)
  call nvtxMark('marked')
  call nvtxMarkA('from C' // c_null_char)
  call nvtxMarkEx(event)
  call nvtxRangeEnd(nvtxRangeStart('started'))
  call nvtxRangeEnd(nvtxRangeStartA('from C' // c_null_char))
  call nvtxRangeEnd(nvtxRangeStartEx(event))
  depths(4) = nvtxRangePop()
  depths(5) = nvtxRangePop()
  depths(6) = nvtxRangePop()
  call nvtxEndRange()
  call nvtxEndRange()
  call check(all(depths == [2, 3, 4, 4, 3, 2]), 'each range has its depth')
end program

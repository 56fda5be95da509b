# What the runtime tells users and tools: the profile, the log, the trace, the checker and errors.

acc_stage(check_trace.py count-lines with-two-tools)

# A bracket that is open would join the items of a CMake list, so patterns match one with a dot.
set(devices ON emulated fake gpu)
set(device "(GPU|(em|sim)ulated device) 0")

include(profile.cmake)
include(trace.cmake)
include(tools.cmake)
include(checker.cmake)
include(texts.cmake)
include(errors.cmake)

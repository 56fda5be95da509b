/* The older name of acc_callback.h. */

#include "acc_callback.h"

/* What GCC's header has for checking `version` and `valid_bytes`. */
#ifndef _ACC_PROF_INFO_VERSION
#define _ACC_PROF_INFO_VERSION 201711
#define _ACC_PROF_VALID_BYTES_BASICTYPE(type) (sizeof(type))
#define _ACC_PROF_VALID_BYTES_STRUCT(type, last, bytes) (__builtin_offsetof(type, last) + (bytes))
#define ACC_RS_BYTES_THROUGH(type, last) _ACC_PROF_VALID_BYTES_STRUCT(type, last, sizeof(((type *)0)->last))
#define _ACC_PROF_INFO_VALID_BYTES ACC_RS_BYTES_THROUGH(acc_callback_info, func_end_line_no)
#define _ACC_DATA_EVENT_INFO_VALID_BYTES ACC_RS_BYTES_THROUGH(acc_data_event_info, device_ptr)
#define _ACC_LAUNCH_EVENT_INFO_VALID_BYTES ACC_RS_BYTES_THROUGH(acc_launch_event_info, vector_length)
#define _ACC_OTHER_EVENT_INFO_VALID_BYTES ACC_RS_BYTES_THROUGH(acc_other_event_info, tool_info)
#define _ACC_API_INFO_VALID_BYTES ACC_RS_BYTES_THROUGH(acc_api_info, async_handle)
#endif

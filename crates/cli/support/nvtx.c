/* The common calls of libnvToolsExt, which CUDA 12.9 dropped, over the NVTX that is in libacc_rs. */
#include <stdint.h>

int ACC_RS_nvtx_push(const char *message);
int ACC_RS_nvtx_pop(void);
int ACC_RS_nvtx_start(const char *message);
void ACC_RS_nvtx_end(int range);
void ACC_RS_nvtx_mark(const char *message);

struct event {
    uint16_t version, size;
    uint32_t category, color_type, color, payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const char *message;
};

static const char *message_of(const struct event *event)
{
    enum { ASCII = 1 };
    return event->message_type == ASCII ? event->message : "";
}

int nvtxRangePushA(const char *message) { return ACC_RS_nvtx_push(message); }
int nvtxRangePushEx(const struct event *event) { return ACC_RS_nvtx_push(message_of(event)); }
int nvtxRangePop(void) { return ACC_RS_nvtx_pop(); }
uint64_t nvtxRangeStartA(const char *message) { return ACC_RS_nvtx_start(message); }
uint64_t nvtxRangeStartEx(const struct event *event) { return ACC_RS_nvtx_start(message_of(event)); }
void nvtxRangeEnd(uint64_t range) { ACC_RS_nvtx_end((int)range); }
void nvtxMarkA(const char *message) { ACC_RS_nvtx_mark(message); }
void nvtxMarkEx(const struct event *event) { ACC_RS_nvtx_mark(message_of(event)); }

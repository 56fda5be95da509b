//! Describes an event to a tool in the structures of `acc_callback.h`.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::{self, offset_of};
use std::ptr;

use crate::abi::types::{acc_async_t, acc_device_t};
use crate::address::{DeviceAddr, HostAddr};
use crate::host::thread::thread_number;
use crate::ids::{DeviceId, DeviceKind, QueueId};
use crate::observe::tools::{EventType, Notice};
use crate::observe::{Action, Call, Construct, Place, Record, variable_name};

/// The `_OPENACC` of the GCC releases whose programs we run.
const VERSION: c_int = 201711;
/// A number that is not known.
const UNKNOWN: c_int = -1;

#[repr(C)]
struct CallbackInfo {
    event_type: c_int,
    valid_bytes: c_int,
    version: c_int,
    device_type: acc_device_t,
    device_number: c_int,
    thread_id: c_int,
    r#async: isize,
    async_queue: isize,
    src_file: *const c_char,
    func_name: *const c_char,
    line_no: c_int,
    end_line_no: c_int,
    func_line_no: c_int,
    func_end_line_no: c_int,
}

/// The members of the union `acc_event_info` all begin alike, and differ only in their details.
#[repr(C)]
struct EventInfo {
    event_type: c_int,
    valid_bytes: c_int,
    parent_construct: ParentConstruct,
    implicit: c_int,
    tool_info: HostAddr,
    details: Details,
}

#[repr(C)]
union Details {
    data: DataDetails,
    launch: LaunchDetails,
    error: ErrorDetails,
    other: (),
}

#[derive(Clone, Copy)]
#[repr(C)]
struct DataDetails {
    var_name: *const c_char,
    bytes: usize,
    host_ptr: HostAddr,
    device_ptr: DeviceAddr,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct LaunchDetails {
    kernel_name: *const c_char,
    num_gangs: usize,
    num_workers: usize,
    vector_length: usize,
    num_gangs_per_dim: *const usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct ErrorDetails {
    error_code: c_int,
    error_message: *const c_char,
    runtime_info: usize,
}

#[repr(C)]
struct ApiInfo {
    device_api: DeviceApi,
    valid_bytes: c_int,
    device_type: acc_device_t,
    vendor: c_int,
    device_handle: *const c_void,
    context_handle: *const c_void,
    async_handle: *const c_void,
}

/// The members of `acc_construct_t` that GCC's calls let us tell apart.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
enum ParentConstruct {
    Parallel = 0,
    Data = 3,
    EnterData = 4,
    ExitData = 5,
    HostData = 6,
    Declare = 8,
    Init = 9,
    Shutdown = 10,
    Set = 11,
    Update = 12,
    Wait = 14,
    RuntimeApi = 15,
}

impl ParentConstruct {
    fn of(call: Call, construct: Option<Construct>) -> Self {
        match (call.symbol.strip_prefix("GOACC_"), construct) {
            (Some("parallel_keyed"), _) => Self::Parallel,
            (Some("data_start" | "data_end"), Some(Construct::HostData)) => Self::HostData,
            (Some("data_start" | "data_end"), _) => Self::Data,
            (Some("exit_data"), _) => Self::ExitData,
            (Some("enter_exit_data"), Some(Construct::ExitData)) => Self::ExitData,
            (Some("enter_data" | "enter_exit_data"), _) => Self::EnterData,
            (Some("declare"), _) => Self::Declare,
            (Some("update"), _) => Self::Update,
            (Some("wait"), _) => Self::Wait,
            (Some("init"), _) => Self::Init,
            (Some("shutdown"), _) => Self::Shutdown,
            (Some("set_device"), _) => Self::Set,
            _ => Self::RuntimeApi,
        }
    }
}

/// Whether the event is a side effect of what the program asked for, and not the thing itself.
///
/// GCC does not say which of a compute construct's clauses it added, so all count as its own.
fn is_implicit(record: &Record<'_>, parent: ParentConstruct) -> bool {
    match record.event.action {
        Action::Init => {
            parent != ParentConstruct::Init && !record.call.symbol.starts_with("acc_init")
        }
        // Explicit is only the thread's own wait, and not the one that ends synchronous work.
        Action::Wait(awaited) => {
            record.event.queue != QueueId::Sync || awaited == Some(QueueId::Sync)
        }
        Action::Compute(_) => false,
        _ => parent == ParentConstruct::Parallel,
    }
}

/// What the pointers in an event's details point to.
#[derive(Default)]
struct Kept {
    text: Option<CString>,
    /// The number of dimensions, and the gangs along each.
    gangs_per_dim: [usize; 2],
}

fn pointer(text: Option<&CStr>) -> *const c_char {
    text.map_or(ptr::null(), CStr::as_ptr)
}

/// The details of `notice`, and how many of their bytes count as valid.
fn details(
    notice: Notice<'_>,
    Kept {
        text,
        gangs_per_dim,
    }: &mut Kept,
) -> (Details, usize) {
    let mut keep = |name: Option<String>| {
        *text = name.and_then(|name| CString::new(name).ok());
        pointer(text.as_deref())
    };
    let record = match notice {
        Notice::Event(record) => record,
        Notice::Exit => return (Details { other: () }, 0),
        Notice::Error(code, _, message) => {
            let error = ErrorDetails {
                error_code: code as c_int,
                error_message: keep(Some(message.to_owned())),
                runtime_info: 0,
            };
            return (Details { error }, size_of_val(&error));
        }
    };
    let (host_ptr, device_ptr, bytes) = match record.event.action {
        Action::Upload(copy) | Action::Download(copy) => {
            (copy.host.unwrap_or_default(), copy.device, copy.bytes)
        }
        Action::Alloc(device, bytes) | Action::Free(device, bytes) => {
            (HostAddr::NULL, device, bytes)
        }
        Action::Create(host, device) | Action::Delete(host, device) => {
            (host.start(), device, host.len())
        }
        Action::Launch(launch) => {
            let kernel_name = match launch.kernel {
                Some(name) => keep(Some(name.to_owned())),
                None => pointer(Place::of_region(launch.region).source().symbol.as_deref()),
            };
            *gangs_per_dim = [1, launch.geometry.gangs as usize];
            let launch = LaunchDetails {
                kernel_name,
                num_gangs: launch.geometry.gangs as usize,
                num_workers: launch.geometry.workers as usize,
                vector_length: launch.geometry.vector_length as usize,
                num_gangs_per_dim: gangs_per_dim.as_ptr(),
            };
            // The last field is newer than `VERSION`, and tools built with GCC's header check the size.
            return (
                Details { launch },
                offset_of!(LaunchDetails, num_gangs_per_dim),
            );
        }
        _ => return (Details { other: () }, 0),
    };
    let data = DataDetails {
        var_name: keep(variable_name(host_ptr)),
        bytes,
        host_ptr,
        device_ptr,
    };
    (Details { data }, size_of_val(&data))
}

/// The members of `acc_device_api` that our devices have.
#[repr(C)]
enum DeviceApi {
    None = 0,
    Cuda = 1,
    Other = 4,
}

fn type_and_api(device: Option<DeviceId>) -> (acc_device_t, DeviceApi) {
    match device.map(|device| device.kind) {
        None => (acc_device_t::acc_device_none, DeviceApi::None),
        Some(DeviceKind::Host) => (acc_device_t::acc_device_host, DeviceApi::None),
        Some(DeviceKind::Cuda) => (acc_device_t::acc_device_nvidia, DeviceApi::Cuda),
        Some(DeviceKind::Emulated | DeviceKind::Simulated) => {
            (acc_device_t::acc_device_nvidia, DeviceApi::Other)
        }
    }
}

fn async_argument(queue: QueueId) -> isize {
    match queue {
        QueueId::Sync => acc_async_t::acc_async_sync as isize,
        QueueId::Unnumbered => acc_async_t::acc_async_noval as isize,
        QueueId::Numbered(number) => number as isize,
    }
}

/// Tells a tool of an event.
///
/// # Safety
/// `function` must be an `acc_callback`.
pub unsafe fn deliver(
    function: HostAddr,
    event: EventType,
    notice: Notice<'_>,
    tool_info: &mut HostAddr,
) {
    let call = Call::current();
    let (device, record) = match notice {
        Notice::Event(record) => (Some(record.event.device), Some(record)),
        Notice::Error(_, device, _) => (device, None),
        Notice::Exit => (None, None),
    };
    let queue = match record.map(|record| (record.event.action, record.event.queue)) {
        Some((Action::Wait(Some(awaited)), QueueId::Sync)) => awaited,
        Some((_, queue)) => queue,
        None => QueueId::Sync,
    };
    let (device_type, device_api) = type_and_api(device);
    let source = record
        .map_or(Place::of(call), |record| record.place)
        .source();
    let line = source.line.as_ref();
    let mut callback_info = CallbackInfo {
        event_type: event.number(),
        valid_bytes: size_of::<CallbackInfo>() as c_int,
        version: VERSION,
        device_type,
        device_number: device.map_or(UNKNOWN, |device| device.number as c_int),
        thread_id: thread_number() as c_int,
        r#async: async_argument(queue),
        async_queue: async_argument(queue),
        src_file: pointer(line.map(|(file, _)| file.as_c_str())),
        func_name: pointer(source.function.as_deref()),
        line_no: line.map_or(UNKNOWN, |&(_, line)| line as c_int),
        end_line_no: UNKNOWN,
        func_line_no: UNKNOWN,
        func_end_line_no: UNKNOWN,
    };

    let mut kept = Kept::default();
    let (details, details_size) = details(notice, &mut kept);
    let parent_construct = ParentConstruct::of(call, record.and_then(|record| record.construct));
    let is_implicit = matches!(notice, Notice::Error(..))
        || record.is_some_and(|record| is_implicit(record, parent_construct));
    let mut event_info = EventInfo {
        event_type: event.number(),
        valid_bytes: (offset_of!(EventInfo, details) + details_size) as c_int,
        parent_construct,
        implicit: is_implicit.into(),
        tool_info: *tool_info,
        details,
    };

    let mut api_info = ApiInfo {
        device_api,
        valid_bytes: size_of::<ApiInfo>() as c_int,
        device_type,
        vendor: UNKNOWN,
        device_handle: ptr::null(),
        context_handle: ptr::null(),
        async_handle: ptr::null(),
    };

    type Function = unsafe extern "C" fn(*mut CallbackInfo, *mut EventInfo, *mut ApiInfo);
    // SAFETY: the tool registered `function` as this type, and all three outlive the call.
    unsafe {
        let function = mem::transmute::<*mut c_void, Function>(function.as_ptr());
        function(&mut callback_info, &mut event_info, &mut api_info);
    }
    *tool_info = event_info.tool_info;
}

//! Puts the hooks into the drivers' own tables, for a loader that has no layers.
//!
//! Every OpenCL object starts with the address of its driver's table, and the loader calls through
//! that. So this works however the application has found the loader.

use super::{Below, Dispatch, install};
use crate::ledger::Entry;
use crate::watch::{self, Recorder};
use opencl_sys::{CL_PLATFORM_VERSION, cl_platform_id};
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::{offset_of, transmute};
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::OnceLock;

pub const LIST_PLATFORMS: &CStr = c"clIcdGetPlatformIDsKHR";
/// No driver has more platforms.
const MAX_PLATFORMS: usize = 16;
/// `CL_ICD2_TAG_KHR`, which a driver of `cl_khr_icd2` has in its table's first entry.
const ICD2_TAG: usize = match usize::BITS {
    64 => 0x4f50_454e_434c_3331_u64 as usize,
    _ => 0x434c_3331,
};

type FindFunction = unsafe extern "C" fn(*const c_char) -> *mut c_void;
type ListPlatforms = unsafe extern "C" fn(u32, *mut cl_platform_id, *mut u32) -> i32;

static PATCHED: OnceLock<Vec<Table>> = OnceLock::new();

/// One driver's table.
struct Table {
    address: usize,
    bytes: usize,
    below: Below,
}

pub fn all_drivers(recorder: &Recorder) {
    if PATCHED.get().is_some() {
        return;
    }
    let mut tables: Vec<Table> = Vec::new();
    for library in &recorder.request.drivers {
        // SAFETY: the loader is about to load the same libraries, and to make the same calls.
        for table in unsafe { tables_of(library) } {
            if table.has_icd2_tag() {
                recorder.note(&Entry::TableInLoader(library.clone()));
            }
            if tables.iter().all(|known| known.address != table.address) {
                tables.push(table);
            }
        }
    }
    for table in PATCHED.get_or_init(|| tables) {
        let mut hooked = table.below.0;
        install(&mut hooked);
        // SAFETY: no other thread calls OpenCL while the loader starts.
        unsafe { table.replace(&hooked) };
    }
}

/// Takes the hooks out again. No other thread may be calling OpenCL.
pub unsafe fn undo() {
    for table in PATCHED.get().into_iter().flatten() {
        // SAFETY: the caller vouches for it.
        unsafe { table.replace(&table.below.0) };
    }
}

/// `object` must be one of a driver whose table has the hooks.
pub unsafe fn below(object: *mut c_void) -> &'static Dispatch {
    let tables = PATCHED
        .get()
        .expect("no hook is called before it is put in");
    // SAFETY: an object starts with the address of its table.
    let address = unsafe { object.cast::<usize>().as_ref() };
    let own = tables.iter().find(|table| Some(&table.address) == address);
    &own.unwrap_or(&tables[0]).below.0
}

unsafe fn tables_of(library: &str) -> Vec<Table> {
    let Ok(name) = CString::new(library) else {
        return Vec::new();
    };
    let mut platforms = [null_mut(); MAX_PLATFORMS];
    // SAFETY: these are the calls and the types that `cl_khr_icd` lays down.
    unsafe {
        let handle = libc::dlopen(name.as_ptr(), libc::RTLD_NOW);
        if handle.is_null() {
            return Vec::new();
        }
        let find = libc::dlsym(handle, c"clGetExtensionFunctionAddress".as_ptr());
        let find = transmute::<*mut c_void, Option<FindFunction>>(find);
        let list = find.map_or(null_mut(), |find| find(LIST_PLATFORMS.as_ptr()));
        if let Some(list) = transmute::<*mut c_void, Option<ListPlatforms>>(list) {
            let mut count = 0;
            list(0, null_mut(), &mut count);
            let room = count.min(MAX_PLATFORMS as u32);
            list(room, platforms.as_mut_ptr(), null_mut());
        }
        let found = platforms.into_iter().filter(|platform| !platform.is_null());
        found.filter_map(|platform| Table::of(platform)).collect()
    }
}

impl Table {
    /// The table of an older driver is shorter, and what follows it must not be touched.
    unsafe fn of(platform: cl_platform_id) -> Option<Self> {
        // SAFETY: a platform starts with the address of its table, whose second entry is this.
        let (table, query) = unsafe {
            let table = *platform.cast::<*const Dispatch>();
            (table, (*table).clGetPlatformInfo)
        };
        let version = watch::driver::text(query, platform, CL_PLATFORM_VERSION);
        let bytes = match version.strip_prefix(b"OpenCL ")? {
            [b'1', b'.', b'0' | b'1', ..] => return None,
            [b'1', ..] => offset_of!(Dispatch, clCreateFromGLTexture),
            [b'2', b'.', b'0', ..] => offset_of!(Dispatch, clSetKernelExecInfo),
            [b'2', ..] => offset_of!(Dispatch, clCreateProgramWithIL),
            _ => offset_of!(Dispatch, clSetContextDestructorCallback),
        };
        Some(Table {
            address: table.expose_provenance(),
            bytes,
            // SAFETY: a driver of that version has at least these entries.
            below: unsafe { Below::copy_of(table, bytes) },
        })
    }

    fn has_icd2_tag(&self) -> bool {
        // SAFETY: the table starts with a word.
        unsafe { *(&raw const self.below.0).cast::<usize>() == ICD2_TAG }
    }

    /// A table is often in memory that is read-only. If that cannot be changed, it stays as it is.
    unsafe fn replace(&self, with: &Dispatch) {
        // SAFETY: the pages hold the table, and the caller rules out other threads.
        unsafe {
            let start = self.address - self.address % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let pages = with_exposed_provenance_mut(start);
            let length = self.address + self.bytes - start;
            if libc::mprotect(pages, length, libc::PROT_READ | libc::PROT_WRITE) == 0 {
                let table = with_exposed_provenance_mut::<u8>(self.address);
                std::ptr::copy_nonoverlapping((&raw const *with).cast(), table, self.bytes);
            }
        }
    }
}

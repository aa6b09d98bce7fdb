//! Value handles: LLVM's own way to hear that a value is replaced or deleted.

use std::ptr::NonNull;

use super::api::api;
use super::hooks::{tell, trampoline};
use super::{Caller, Value};

/// Reports a value's replacement and deletion to the listener, under a key.
pub struct ValueHandle(NonNull<CallbackHandle>);

/// An `llvm::CallbackVH`, with one field of ours.
#[repr(C)]
struct CallbackHandle {
    vtable: &'static [unsafe extern "C" fn(); 3],
    previous_and_kind: usize,
    next: usize,
    value: Option<Value>,
    key: u32,
}

const CALLBACK_KIND: usize = 2;
static VTABLE: [unsafe extern "C" fn(); 3] = [anchor, deleted_entry, replaced_entry];

impl ValueHandle {
    pub fn new(value: Value, key: u32) -> Self {
        let handle = CallbackHandle {
            vtable: &VTABLE,
            previous_and_kind: CALLBACK_KIND,
            next: 0,
            value: Some(value),
            key,
        };
        let handle = NonNull::from(Box::leak(Box::new(handle)));
        // SAFETY: the handle stays at this address until it is unlinked, and the value is live.
        unsafe { (api().link_handle)((&raw mut (*handle.as_ptr()).previous_and_kind).cast()) };
        ValueHandle(handle)
    }
}

impl Drop for ValueHandle {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and LLVM does not touch it once it is unlinked.
        unsafe {
            unlink(self.0.as_ptr());
            drop(Box::from_raw(self.0.as_ptr()));
        }
    }
}

/// # Safety
/// `handle` must be live.
unsafe fn unlink(handle: *mut CallbackHandle) {
    // SAFETY: a handle with a value is in that value's list.
    unsafe {
        if (*handle).value.is_some() {
            (api().unlink_handle)((&raw mut (*handle).previous_and_kind).cast());
            (*handle).value = None;
        }
    }
}

unsafe extern "C" fn anchor() {}

trampoline!(deleted_entry => deleted);
trampoline!(replaced_entry => replaced);

unsafe extern "C" fn deleted(handle: *mut CallbackHandle, _: usize, _: usize, caller: Caller) {
    // SAFETY: LLVM calls this on a live handle, and requires that it leaves the list.
    let key = unsafe {
        unlink(handle);
        (*handle).key
    };
    tell(|listener| listener.deleting(key, caller));
}

unsafe extern "C" fn replaced(handle: *mut CallbackHandle, new: Value, _: usize, caller: Caller) {
    // SAFETY: LLVM calls this on a live handle.
    let key = unsafe { (*handle).key };
    tell(|listener| listener.replacing(key, new, caller));
}

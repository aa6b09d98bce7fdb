//! Finds where LLVM gives up on bitcode, which its error does not say.

use std::ffi::{c_char, c_int};
use std::mem::transmute;
use std::ptr::null_mut;

use super::api::{Opaque, address_of, api};
use super::{Context, GlobalList, Module, Value};

/// The first function that cannot be read, as far as it was read. `None` if the fault is elsewhere.
pub fn unreadable_function(bitcode: &[u8]) -> Option<Value> {
    type ReadLazily = unsafe extern "C" fn(Opaque, Opaque, *mut Opaque, *mut *mut c_char) -> c_int;
    type ReadBody = unsafe extern "C" fn(*mut usize, Value);
    let read_lazily = address_of("LLVMGetBitcodeModuleInContext")?;
    let read_body = address_of("_ZN4llvm11GlobalValue11materializeEv")?;
    let (mut module, mut message) = (null_mut(), null_mut());
    // SAFETY: the functions have those types. The second returns an `llvm::Error`, one word that
    // is null on success but for a flag in its lowest bit. The module keeps the copied buffer.
    unsafe {
        let buffer = (api().copy_buffer)(bitcode.as_ptr(), bitcode.len(), c"".as_ptr());
        let read_lazily = transmute::<usize, ReadLazily>(read_lazily);
        if read_lazily(Context::create().0, buffer, &mut module, &mut message) != 0 {
            return None;
        }
        Module(module).globals(GlobalList::Functions).into_iter().find(|&function| {
            let mut error = 0;
            transmute::<usize, ReadBody>(read_body)(&mut error, function);
            error > 1
        })
    }
}

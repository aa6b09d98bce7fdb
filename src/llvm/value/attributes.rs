//! A function's own attributes.

use std::ffi::CString;

use super::Value;
use crate::llvm::Context;
use crate::llvm::api::{api, bytes_at};

const FUNCTION_INDEX: u32 = u32::MAX;

impl Value {
    pub fn has_function_attribute(self, name: &str) -> bool {
        assert!(self.is_function());
        // SAFETY: the value is a function.
        unsafe { !(api().enum_attribute)(self, FUNCTION_INDEX, attribute_kind(name)).is_null() }
    }

    /// `name` must be that of an attribute without a value.
    pub fn add_function_attribute(self, context: Context, name: &str) {
        assert!(self.is_function());
        let api = api();
        // SAFETY: the value is a function in that context.
        unsafe {
            let attribute = (api.create_enum_attribute)(context.0, attribute_kind(name), 0);
            (api.add_attribute)(self, FUNCTION_INDEX, attribute);
        }
    }

    pub fn remove_function_attribute(self, name: &str) {
        assert!(self.is_function());
        // SAFETY: the value is a function.
        unsafe { (api().remove_enum_attribute)(self, FUNCTION_INDEX, attribute_kind(name)) }
    }

    /// Empty if the function lacks it.
    pub fn function_attribute(self, key: &str) -> String {
        assert!(self.is_function());
        let (api, mut length) = (api(), 0);
        // SAFETY: the value is a function, and LLVM returns bytes and their number.
        unsafe {
            let found = (api.string_attribute)(self, FUNCTION_INDEX, key.as_ptr(), key.len() as _);
            if found.is_null() {
                return String::new();
            }
            let bytes = (api.string_attribute_value)(found, &mut length);
            String::from_utf8_lossy(bytes_at(bytes, length as usize)).into_owned()
        }
    }

    pub fn set_function_attribute(self, key: &str, value: &str) -> anyhow::Result<()> {
        assert!(self.is_function());
        let (key, value) = (CString::new(key)?, CString::new(value)?);
        // SAFETY: the value is a function, and LLVM copies the strings.
        unsafe { (api().add_string_attribute)(self, key.as_ptr(), value.as_ptr()) };
        Ok(())
    }
}

/// 0 for a name that this LLVM does not know.
pub fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the name is passed with its length.
    unsafe { (api().attribute_kind)(name.as_ptr(), name.len()) }
}

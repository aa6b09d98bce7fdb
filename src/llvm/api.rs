//! The functions that irstep calls in libLLVM, found by name at run time.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use super::{Metadata, Type, Value};
use crate::release::Release;

/// An object that irstep only hands back to LLVM.
pub type Opaque = *mut c_void;

/// The head of an `llvm::SmallVector`.
#[repr(C)]
pub struct SmallVector<T> {
    pub data: *mut T,
    pub size: u32,
    pub capacity: u32,
}

macro_rules! functions {
    ($($name:ident = $($symbol:literal)|+ ($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Api {
            library: Library,
            version: [u32; 3],
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            fn bind(library: Library, version: [u32; 3]) -> Result<Api> {
                Ok(Api {
                    // SAFETY: each signature below is the one that LLVM declares for its symbol.
                    $($name: unsafe { find(&library, &[$($symbol),+])? },)*
                    library,
                    version,
                })
            }
        }
    };
}

functions! {
    discards_names = "LLVMContextShouldDiscardValueNames"(Opaque) -> c_int;
    set_discards_names = "LLVMContextSetDiscardValueNames"(Opaque, c_int);
    reset_fatal_error_handler = "LLVMResetFatalErrorHandler"();
    dispose_message = "LLVMDisposeMessage"(*mut c_char);
    error_message = "LLVMGetErrorMessage"(Opaque) -> *mut c_char;
    dispose_error_message = "LLVMDisposeErrorMessage"(*mut c_char);
    install_fatal_error_handler = "LLVMInstallFatalErrorHandler"(unsafe extern "C" fn(*const c_char));
    errs = "_ZN4llvm4errsEv"() -> Opaque;
    // The first of these has one more parameter; the last three are always null.
    parse_options = "_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamEPNS_3vfs10FileSystemES2_b"
        | "_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamES2_b"
        (c_int, *const *const c_char, *const u8, usize, Opaque, usize, usize, usize) -> bool;

    create_context = "LLVMContextCreate"() -> Opaque;
    unique_debug_types = "_ZN4llvm11LLVMContext26enableDebugTypeODRUniquingEv"(Opaque);
    metadata_kind_names = "_ZNK4llvm11LLVMContext14getMDKindNamesERNS_15SmallVectorImplINS_9StringRefEEE"(Opaque, *mut SmallVector<[usize; 2]>);
    set_diagnostic_handler = "LLVMContextSetDiagnosticHandler"(Opaque, unsafe extern "C" fn(), Opaque);
    diagnostic_handler = "_ZNK4llvm11LLVMContext17getDiagHandlerPtrEv"(Opaque) -> Opaque;
    any_remark_is_enabled = "_ZNK4llvm17DiagnosticHandler18isAnyRemarkEnabledEv"(Opaque) -> bool;
    missed_remark_is_enabled = "_ZNK4llvm17DiagnosticHandler24isMissedOptRemarkEnabledENS_9StringRefE"(Opaque, *const u8, usize) -> bool;
    create_remark = "_ZN4llvm18OptimizationRemarkC1EPKcNS_9StringRefEPKNS_11InstructionE"(Opaque, *const c_char, *const u8, usize, Value);
    reserve_loop_blocks = "_ZN4llvm8LoopBaseINS_10BasicBlockENS_4LoopEE13reserveBlocksEj"(Opaque, c_uint);
    diagnostic_description = "LLVMGetDiagInfoDescription"(Opaque) -> *mut c_char;
    diagnostic_severity = "LLVMGetDiagInfoSeverity"(Opaque) -> c_int;

    copy_buffer = "LLVMCreateMemoryBufferWithMemoryRangeCopy"(*const u8, usize, *const c_char) -> Opaque;
    parse_ir = "LLVMParseIRInContext"(Opaque, Opaque, *mut Opaque, *mut *mut c_char) -> c_int;
    create_module = "LLVMModuleCreateWithNameInContext"(*const c_char, Opaque) -> Opaque;
    dispose_module = "LLVMDisposeModule"(Opaque);
    module_context = "LLVMGetModuleContext"(Opaque) -> Opaque;
    print_module = "LLVMPrintModuleToString"(Opaque) -> *mut c_char;
    print_module_to = "_ZNK4llvm6Module5printERNS_11raw_ostreamEPNS_24AssemblyAnnotationWriterEbb"(Opaque, Opaque, Opaque, bool, bool);
    verify_module = "LLVMVerifyModule"(Opaque, c_int, *mut *mut c_char) -> c_int;
    intrinsic_named = "LLVMLookupIntrinsicID"(*const u8, usize) -> c_uint;
    // What the three words mean depends on the release.
    intrinsic_descriptors = "_ZN4llvm9Intrinsic28getIntrinsicInfoTableEntriesEjRNS_15SmallVectorImplINS0_13IITDescriptorEEE"(usize, usize, usize);
    verify_function = "LLVMVerifyFunction"(Value, c_int) -> c_int;
    create_slot_tracker = "_ZN4llvm17ModuleSlotTrackerC1EPKNS_6ModuleEb"(Opaque, Opaque, bool);
    print_metadata_reference = "_ZNK4llvm8Metadata14printAsOperandERNS_11raw_ostreamERNS_17ModuleSlotTrackerEPKNS_6ModuleE"(Metadata, Opaque, Opaque, Opaque);
    attachment_kind = "LLVMGetMDKindIDInContext"(Opaque, *const u8, c_uint) -> c_uint;
    create_node = "LLVMMDNodeInContext"(Opaque, *const Value, c_uint) -> Value;
    create_unique_node = "LLVMMDNodeInContext2"(Opaque, *const Metadata, usize) -> Metadata;
    create_temporary_node = "LLVMTemporaryMDNode"(Opaque, *const Metadata, usize) -> Metadata;
    strip_debug_info = "LLVMStripModuleDebugInfo"(Opaque) -> c_int;
    source_file_name = "LLVMGetSourceFileName"(Opaque, *mut usize) -> *const u8;
    set_module_assembly = "LLVMSetModuleInlineAsm2"(Opaque, *const u8, usize);
    data_layout = "LLVMGetDataLayoutStr"(Opaque) -> *const c_char;
    set_data_layout = "LLVMSetDataLayout"(Opaque, *const c_char);
    triple = "LLVMGetTarget"(Opaque) -> *const c_char;
    set_triple = "LLVMSetTarget"(Opaque, *const c_char);
    named_function = "LLVMGetNamedFunction"(Opaque, *const c_char) -> Option<Value>;
    last_function = "LLVMGetLastFunction"(Opaque) -> Option<Value>;
    previous_function = "LLVMGetPreviousFunction"(Value) -> Option<Value>;
    last_variable = "LLVMGetLastGlobal"(Opaque) -> Option<Value>;
    previous_variable = "LLVMGetPreviousGlobal"(Value) -> Option<Value>;
    last_alias = "LLVMGetLastGlobalAlias"(Opaque) -> Option<Value>;
    previous_alias = "LLVMGetPreviousGlobalAlias"(Value) -> Option<Value>;
    last_ifunc = "LLVMGetLastGlobalIFunc"(Opaque) -> Option<Value>;
    previous_ifunc = "LLVMGetPreviousGlobalIFunc"(Value) -> Option<Value>;
    first_named_metadata = "LLVMGetFirstNamedMetadata"(Opaque) -> Opaque;
    next_named_metadata = "LLVMGetNextNamedMetadata"(Opaque) -> Opaque;
    named_metadata = "LLVMGetNamedMetadata"(Opaque, *const u8, usize) -> Opaque;
    named_metadata_name = "LLVMGetNamedMetadataName"(Opaque, *mut usize) -> *const u8;
    named_metadata_count = "_ZNK4llvm11NamedMDNode14getNumOperandsEv"(Opaque) -> c_uint;
    named_metadata_operand = "_ZNK4llvm11NamedMDNode10getOperandEj"(Opaque, c_uint) -> Option<Metadata>;
    erase_named_metadata = "_ZN4llvm11NamedMDNode15eraseFromParentEv"(Opaque);
    find_types = "_ZN4llvm10TypeFinder3runERKNS_6ModuleEb"(Opaque, Opaque, bool);

    normalize_triple = "LLVMNormalizeTargetTriple"(*const c_char) -> *mut c_char;
    host_cpu = "LLVMGetHostCPUName"() -> *mut c_char;
    host_features = "LLVMGetHostCPUFeatures"() -> *mut c_char;
    find_target = "LLVMGetTargetFromTriple"(*const c_char, *mut Opaque, *mut *mut c_char) -> c_int;
    create_target_machine = "LLVMCreateTargetMachine"(Opaque, *const c_char, *const c_char, *const c_char, c_int, c_int, c_int) -> Opaque;
    emit = "LLVMTargetMachineEmitToMemoryBuffer"(Opaque, Opaque, c_int, *mut *mut c_char, *mut Opaque) -> c_int;
    buffer_start = "LLVMGetBufferStart"(Opaque) -> *const u8;
    buffer_size = "LLVMGetBufferSize"(Opaque) -> usize;
    set_verbose_assembly = "LLVMSetTargetMachineAsmVerbosity"(Opaque, c_int);
    target_data = "LLVMCreateTargetDataLayout"(Opaque) -> Opaque;
    target_data_string = "LLVMCopyStringRepOfTargetData"(Opaque) -> *mut c_char;
    create_pass_options = "LLVMCreatePassBuilderOptions"() -> Opaque;
    dispose_pass_options = "LLVMDisposePassBuilderOptions"(Opaque);
    set_debug_logging = "LLVMPassBuilderOptionsSetDebugLogging"(Opaque, c_int);
    run_passes = "LLVMRunPasses"(Opaque, *const c_char, Opaque, Opaque) -> Opaque;
    print_pass_names = "_ZN4llvm11PassBuilder14printPassNamesERNS_11raw_ostreamE"(Opaque, Opaque);

    link_handle = "_ZN4llvm15ValueHandleBase12AddToUseListEv"(Opaque);
    unlink_handle = "_ZN4llvm15ValueHandleBase17RemoveFromUseListEv"(Opaque);

    as_argument = "LLVMIsAArgument"(Value) -> Option<Value>;
    as_block = "LLVMIsABasicBlock"(Value) -> Option<Value>;
    as_terminator = "LLVMIsATerminatorInst"(Value) -> Option<Value>;
    as_instruction = "LLVMIsAInstruction"(Value) -> Option<Value>;
    as_function = "LLVMIsAFunction"(Value) -> Option<Value>;
    as_alias = "LLVMIsAGlobalAlias"(Value) -> Option<Value>;
    as_ifunc = "LLVMIsAGlobalIFunc"(Value) -> Option<Value>;
    as_variable = "LLVMIsAGlobalVariable"(Value) -> Option<Value>;
    as_block_address = "LLVMIsABlockAddress"(Value) -> Option<Value>;
    as_inline_assembly = "LLVMIsAInlineAsm"(Value) -> Option<Value>;
    as_constant = "LLVMIsAConstant"(Value) -> Option<Value>;
    as_expression = "LLVMIsAConstantExpr"(Value) -> Option<Value>;
    as_integer = "LLVMIsAConstantInt"(Value) -> Option<Value>;
    type_of = "LLVMTypeOf"(Value) -> Type;
    operand_count = "LLVMGetNumOperands"(Value) -> c_int;
    operand = "LLVMGetOperand"(Value, c_uint) -> Value;
    first_use = "LLVMGetFirstUse"(Value) -> Opaque;
    next_use = "LLVMGetNextUse"(Opaque) -> Opaque;
    user = "LLVMGetUser"(Opaque) -> Value;
    operand_use = "LLVMGetOperandUse"(Value, c_uint) -> Opaque;
    called_type = "LLVMGetCalledFunctionType"(Value) -> Type;
    opcode = "LLVMGetInstructionOpcode"(Value) -> c_int;
    value_name = "LLVMGetValueName2"(Value, *mut usize) -> *const u8;
    set_value_name = "LLVMSetValueName2"(Value, *const u8, usize);
    print_function = "_ZNK4llvm8Function5printERNS_11raw_ostreamEPNS_24AssemblyAnnotationWriterEbb"(Value, Opaque, Opaque, bool, bool);
    print_value = "LLVMPrintValueToString"(Value) -> *mut c_char;
    set_operand = "LLVMSetOperand"(Value, c_uint, Value);
    attachments = "_ZNK4llvm5Value14getAllMetadataERNS_15SmallVectorImplISt4pairIjPNS_6MDNodeEEEE"(Value, *mut SmallVector<(u32, Metadata)>);
    set_metadata = "LLVMSetMetadata"(Value, c_uint, Option<Value>);
    first_block = "LLVMGetFirstBasicBlock"(Value) -> Option<Value>;
    next_block = "LLVMGetNextBasicBlock"(Value) -> Option<Value>;
    previous_block = "LLVMGetPreviousBasicBlock"(Value) -> Option<Value>;
    block_parent = "LLVMGetBasicBlockParent"(Value) -> Option<Value>;
    first_instruction = "LLVMGetFirstInstruction"(Value) -> Option<Value>;
    next_instruction = "LLVMGetNextInstruction"(Value) -> Option<Value>;
    last_instruction = "LLVMGetLastInstruction"(Value) -> Option<Value>;
    previous_instruction = "LLVMGetPreviousInstruction"(Value) -> Option<Value>;
    argument_count = "LLVMCountParams"(Value) -> c_uint;
    argument = "LLVMGetParam"(Value, c_uint) -> Value;
    argument_parent = "LLVMGetParamParent"(Value) -> Option<Value>;
    address_function = "LLVMGetBlockAddressFunction"(Value) -> Option<Value>;
    address_block = "LLVMGetBlockAddressBasicBlock"(Value) -> Option<Value>;
    section = "LLVMGetSection"(Value) -> *const c_char;
    collector = "LLVMGetGC"(Value) -> *const c_char;
    linkage = "LLVMGetLinkage"(Value) -> c_int;
    set_linkage = "LLVMSetLinkage"(Value, c_int);
    comdat = "LLVMGetComdat"(Value) -> Opaque;
    set_comdat = "LLVMSetComdat"(Value, Opaque);
    is_constant_variable = "LLVMIsGlobalConstant"(Value) -> c_int;
    set_constant_variable = "LLVMSetGlobalConstant"(Value, c_int);
    set_initializer = "LLVMSetInitializer"(Value, Value);
    copy_function_attributes = "_ZN4llvm8Function18copyAttributesFromEPKS0_"(Value, Value);
    copy_variable_attributes = "_ZN4llvm14GlobalVariable18copyAttributesFromEPKS0_"(Value, Value);
    attribute_kind = "LLVMGetEnumAttributeKindForName"(*const u8, usize) -> c_uint;
    enum_attribute = "LLVMGetEnumAttributeAtIndex"(Value, c_uint, c_uint) -> Opaque;
    create_enum_attribute = "LLVMCreateEnumAttribute"(Opaque, c_uint, u64) -> Opaque;
    add_attribute = "LLVMAddAttributeAtIndex"(Value, c_uint, Opaque);
    remove_enum_attribute = "LLVMRemoveEnumAttributeAtIndex"(Value, c_uint, c_uint);
    string_attribute = "LLVMGetStringAttributeAtIndex"(Value, c_uint, *const u8, c_uint) -> Opaque;
    string_attribute_value = "LLVMGetStringAttributeValue"(Opaque, *mut c_uint) -> *const u8;
    add_string_attribute = "LLVMAddTargetDependentFunctionAttr"(Value, *const c_char, *const c_char);

    metadata_kind = "LLVMGetMetadataKind"(Metadata) -> c_uint;
    value_as_metadata = "LLVMValueAsMetadata"(Value) -> Metadata;
    print_metadata = "_ZNK4llvm8Metadata5printERNS_11raw_ostreamEPKNS_6ModuleEb"(Metadata, Opaque, Opaque, bool);

    type_kind = "LLVMGetTypeKind"(Type) -> c_int;
    void_type = "LLVMVoidTypeInContext"(Opaque) -> Type;
    function_type = "LLVMFunctionType"(Type, *const Type, c_uint, c_int) -> Type;
    is_variadic = "LLVMIsFunctionVarArg"(Type) -> c_int;
    is_literal_struct = "LLVMIsLiteralStruct"(Type) -> c_int;
    struct_name = "LLVMGetStructName"(Type) -> *const c_char;
    type_named = "LLVMGetTypeByName2"(Opaque, *const c_char) -> Option<Type>;
    poison = "LLVMGetPoison"(Type) -> Value;
    add_function = "LLVMAddFunction"(Opaque, *const c_char, Type) -> Value;
    delete_function = "LLVMDeleteFunction"(Value);
    add_variable = "LLVMAddGlobal"(Opaque, Type, *const c_char) -> Value;
    delete_variable = "LLVMDeleteGlobal"(Value);
    create_block = "LLVMCreateBasicBlockInContext"(Opaque, *const c_char) -> Value;
    append_block = "LLVMAppendBasicBlockInContext"(Opaque, Value, *const c_char) -> Value;
    create_builder = "LLVMCreateBuilderInContext"(Opaque) -> Opaque;
    position_builder = "LLVMPositionBuilderAtEnd"(Opaque, Value);
    clear_builder = "LLVMClearInsertionPosition"(Opaque);
    insert = "LLVMInsertIntoBuilder"(Opaque, Value);
    build_freeze = "LLVMBuildFreeze"(Opaque, Value, *const c_char) -> Value;
    clone_instruction = "LLVMInstructionClone"(Value) -> Value;
    erase_instruction = "LLVMInstructionEraseFromParent"(Value);
}

static API: OnceLock<Api> = OnceLock::new();

/// Loads the library, for the rest of the process's life.
pub fn load(path: &Path) -> Result<()> {
    // SAFETY: the user chose this library, and its initializers only register options.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL) }
        .map_err(|error| anyhow!(open_error(&error)))?;
    super::loops::note_heap_start();
    bind(library)?;
    super::target::initialize_all();
    super::hooks::install_fatal_error_handler();
    Ok(())
}

pub(super) fn bind(library: Library) -> Result<()> {
    let mut version = [0; 3];
    let [major, minor, patch] = &mut version;
    type GetVersion = unsafe extern "C" fn(&mut u32, &mut u32, &mut u32);
    // SAFETY: this is the declared signature, and the function only fills in the three numbers.
    unsafe {
        find::<GetVersion>(&library, &["LLVMGetVersion"])
            .context("it is not LLVM, or is older than LLVM 16")?(major, minor, patch);
    }
    let oldest = Release::OLDEST;
    ensure!(
        *major >= oldest,
        "it is LLVM {major}.{minor}.{patch}, and irstep needs LLVM {oldest} or later"
    );
    let api = Api::bind(library, version)?;
    ensure!(API.set(api).is_ok(), "a library is already loaded");
    Ok(())
}

/// The loader's own words.
pub fn open_error(error: &libloading::Error) -> String {
    std::error::Error::source(error).unwrap_or(error).to_string()
}

/// Major, minor and patch.
pub fn version() -> [u32; 3] {
    api().version
}

pub fn release() -> &'static Release {
    Release::nearest(version()[0])
}

/// Room for an object of LLVM's whose size is not known exactly. It is never freed.
pub fn zeroed_object() -> Opaque {
    Box::into_raw(Box::new([0usize; 128])).cast()
}

pub fn api() -> &'static Api {
    API.get().expect("libLLVM is loaded before it is used")
}

/// The address of a symbol that a library may lack.
pub fn address_of(symbol: &str) -> Option<usize> {
    // SAFETY: any symbol can be read as its address.
    unsafe { find(&api().library, &[symbol]).ok() }
}

/// The first of `symbols` that the library has.
///
/// # Safety
/// `T` must be the type of each of them.
pub unsafe fn function<T: Copy>(symbols: &[&str]) -> Result<T> {
    // SAFETY: as the caller promises.
    unsafe { find(&api().library, symbols) }
}

/// # Safety
/// `T` must be the type of each of `symbols`.
unsafe fn find<T: Copy>(library: &Library, symbols: &[&str]) -> Result<T> {
    // SAFETY: the caller vouches for the type, and the library is never unloaded once in use.
    let found = symbols
        .iter()
        .find_map(|symbol| unsafe { library.get::<T>(*symbol).ok().map(|found| *found) });
    found.with_context(|| format!("it has no `{}`", symbols[0]))
}

/// # Safety
/// `message` must be null, or a string that LLVM allocated for the caller.
pub unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: the string is ours, and is not used after it is freed.
    unsafe {
        let text = String::from_utf8_lossy(c_bytes(message)).into_owned();
        (api().dispose_message)(message);
        text
    }
}

/// # Safety
/// `text` must be null, or a C string that outlives the result.
pub unsafe fn c_bytes<'a>(text: *const c_char) -> &'a [u8] {
    // SAFETY: as the caller promises.
    if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text).to_bytes() } }
}

/// # Safety
/// `get` must return a pointer to as many bytes as it reports, which outlive the result.
pub unsafe fn counted_bytes<'a>(get: impl FnOnce(*mut usize) -> *const u8) -> &'a [u8] {
    let mut length = 0;
    let data = get(&mut length);
    // SAFETY: as the caller promises.
    unsafe { bytes_at(data, length) }
}

/// LLVM's empty strings may have a null pointer, which a slice may not.
///
/// # Safety
/// `length` bytes must lie at `data`, and outlive the result.
#[inline]
pub unsafe fn bytes_at<'a>(data: *const u8, length: usize) -> &'a [u8] {
    // SAFETY: as the caller promises.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data, length) } }
}

/// Lends `fill` an empty `SmallVector`, and hands what it then holds to `read`.
///
/// # Safety
/// `fill` must leave the vector valid, with elements of type `T`.
pub unsafe fn with_vector<T: Copy, R>(
    fill: impl FnOnce(*mut SmallVector<T>),
    read: impl FnOnce(&[T]) -> R,
) -> R {
    const INLINE: usize = 8;
    /// LLVM tells inline storage from the heap by its place right after the head.
    #[repr(C)]
    struct Whole<T>(SmallVector<T>, [std::mem::MaybeUninit<T>; INLINE]);
    let head = SmallVector { data: std::ptr::null_mut(), size: 0, capacity: INLINE as u32 };
    let mut whole = Whole(head, [std::mem::MaybeUninit::uninit(); INLINE]);
    let whole = &raw mut whole;
    // SAFETY: `whole` stays in place, and a vector that grew holds memory from `malloc`.
    unsafe {
        let inline = (&raw mut (*whole).1).cast::<T>();
        (*whole).0.data = inline;
        fill(whole.cast());
        let SmallVector { data, size, .. } = (*whole).0;
        let result = read(std::slice::from_raw_parts(data, size as usize));
        if data != inline {
            libc::free(data.cast());
        }
        result
    }
}

/// Reads a field of one of LLVM's objects.
///
/// # Safety
/// A `T` must lie `offset` bytes from `address`.
pub unsafe fn field<T: Copy>(address: usize, offset: isize) -> T {
    // SAFETY: as the caller promises.
    unsafe { (address.wrapping_add_signed(offset) as *const T).read() }
}

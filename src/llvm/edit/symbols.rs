//! The functions that only editing needs. A library that lacks one can still run LLVM's passes.

use std::ffi::{c_char, c_int, c_uint};
use std::sync::LazyLock;

use anyhow::{Result, anyhow};

use super::debug::Optional;
use crate::llvm::api::{Opaque, address_of};
use crate::llvm::{DebugRecord, Metadata, Type, Value};

macro_rules! symbols {
    ($($name:ident = $symbol:literal ($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Symbols {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        /// The error is the first symbol that the library lacks.
        fn bind() -> Result<Symbols, &'static str> {
            Ok(Symbols {
                // SAFETY: each signature below is the one that LLVM declares for its symbol.
                $($name: unsafe {
                    std::mem::transmute::<usize, unsafe extern "C" fn($($parameter),*) $(-> $result)?>(
                        address_of($symbol).ok_or($symbol)?,
                    )
                },)*
            })
        }
    };
}

type Name = *const c_char;

symbols! {
    type_context = "LLVMGetTypeContext"(Type) -> Opaque;
    print_type = "LLVMPrintTypeToString"(Type) -> *mut c_char;
    is_sized = "LLVMTypeIsSized"(Type) -> c_int;
    is_scalable = "_ZNK4llvm4Type12isScalableTyEv"(Type) -> bool;
    integer_width = "LLVMGetIntTypeWidth"(Type) -> c_uint;
    address_space = "LLVMGetPointerAddressSpace"(Type) -> c_uint;
    element_type = "LLVMGetElementType"(Type) -> Type;
    array_length = "LLVMGetArrayLength2"(Type) -> u64;
    vector_length = "LLVMGetVectorSize"(Type) -> c_uint;
    field_count = "LLVMCountStructElementTypes"(Type) -> c_uint;
    field_type = "LLVMStructGetTypeAtIndex"(Type, c_uint) -> Type;
    integer_type = "LLVMIntTypeInContext"(Opaque, c_uint) -> Type;
    vector_type = "LLVMVectorType"(Type, c_uint) -> Type;

    module_layout = "LLVMGetModuleDataLayout"(Opaque) -> Opaque;
    byte_order = "LLVMByteOrder"(Opaque) -> c_int;
    size_in_bits = "LLVMSizeOfTypeInBits"(Opaque, Type) -> u64;
    allocation_size = "LLVMABISizeOfType"(Opaque, Type) -> u64;
    field_offset = "LLVMOffsetOfElement"(Opaque, Type, c_uint) -> u64;
    index_type = "_ZNK4llvm10DataLayout12getIndexTypeEPNS_4TypeE"(Opaque, Type) -> Type;

    integer = "LLVMConstIntOfArbitraryPrecision"(Type, c_uint, *const u64) -> Value;
    zero = "LLVMConstNull"(Type) -> Value;
    undef = "LLVMGetUndef"(Type) -> Value;
    is_constant = "LLVMIsConstant"(Value) -> c_int;
    is_undef = "LLVMIsUndef"(Value) -> c_int;
    signed_value = "LLVMConstIntGetSExtValue"(Value) -> i64;
    unsigned_value = "LLVMConstIntGetZExtValue"(Value) -> u64;
    constant_opcode = "LLVMGetConstOpcode"(Value) -> c_int;
    is_thread_local = "LLVMIsThreadLocal"(Value) -> c_int;

    operand_number = "_ZNK4llvm3Use12getOperandNoEv"(Opaque) -> c_uint;
    intrinsic_id = "LLVMGetIntrinsicID"(Value) -> c_uint;
    allocated_type = "LLVMGetAllocatedType"(Value) -> Type;
    source_type = "LLVMGetGEPSourceElementType"(Value) -> Type;
    is_in_bounds = "LLVMIsInBounds"(Value) -> c_int;
    alignment = "LLVMGetAlignment"(Value) -> c_uint;
    is_volatile = "LLVMGetVolatile"(Value) -> c_int;
    ordering = "LLVMGetOrdering"(Value) -> c_int;
    terminator = "LLVMGetBasicBlockTerminator"(Value) -> Option<Value>;
    successor_count = "LLVMGetNumSuccessors"(Value) -> c_uint;
    comes_before = "_ZNK4llvm11Instruction11comesBeforeEPKS0_"(Value, Value) -> bool;
    may_write = "_ZNK4llvm11Instruction16mayWriteToMemoryEv"(Value) -> bool;
    always_continues = "_ZN4llvm42isGuaranteedToTransferExecutionToSuccessorEPKNS_11InstructionE"(Value) -> bool;
    parameter_has = "_ZNK4llvm8CallBase12paramHasAttrEjNS_9Attribute8AttrKindE"(Value, c_uint, c_uint) -> bool;
    only_reads = "_ZNK4llvm8CallBase15onlyReadsMemoryEv"(Value) -> bool;

    set_alignment = "LLVMSetAlignment"(Value, c_uint);
    replace_uses = "LLVMReplaceAllUsesWith"(Value, Value);
    set_name = "LLVMSetValueName2"(Value, *const u8, usize);
    take_name = "_ZN4llvm5Value8takeNameEPS0_"(Value, Value);
    copy_metadata = "_ZN4llvm11Instruction12copyMetadataERKS0_NS_8ArrayRefIjEE"(Value, Value, *const c_uint, usize);
    add_incoming = "LLVMAddIncoming"(Value, *const Value, *const Value, c_uint);
    salvage_debug_info = "_ZN4llvm16salvageDebugInfoERNS_11InstructionE"(Value);

    dispose_builder = "LLVMDisposeBuilder"(Opaque);
    position_before = "LLVMPositionBuilderBefore"(Opaque, Value);
    location = "LLVMInstructionGetDebugLoc"(Value) -> Option<Metadata>;
    set_location = "LLVMSetCurrentDebugLocation2"(Opaque, Option<Metadata>);
    alloca = "LLVMBuildAlloca"(Opaque, Type, Name) -> Value;
    load = "LLVMBuildLoad2"(Opaque, Type, Value, Name) -> Value;
    store = "LLVMBuildStore"(Opaque, Value, Value) -> Value;
    gep = "LLVMBuildGEP2"(Opaque, Type, Value, *const Value, c_uint, Name) -> Value;
    gep_in_bounds = "LLVMBuildInBoundsGEP2"(Opaque, Type, Value, *const Value, c_uint, Name) -> Value;
    binary = "LLVMBuildBinOp"(Opaque, c_int, Value, Value, Name) -> Value;
    cast = "LLVMBuildCast"(Opaque, c_int, Value, Type, Name) -> Value;
    select = "LLVMBuildSelect"(Opaque, Value, Value, Value, Name) -> Value;
    phi = "LLVMBuildPhi"(Opaque, Type, Name) -> Value;
    extract_value = "LLVMBuildExtractValue"(Opaque, Value, c_uint, Name) -> Value;
    insert_value = "LLVMBuildInsertValue"(Opaque, Value, Value, c_uint, Name) -> Value;
    extract_element = "LLVMBuildExtractElement"(Opaque, Value, Value, Name) -> Value;
    insert_element = "LLVMBuildInsertElement"(Opaque, Value, Value, Value, Name) -> Value;
    memset = "LLVMBuildMemSet"(Opaque, Value, Value, Value, c_uint) -> Value;
    memcpy = "LLVMBuildMemCpy"(Opaque, Value, c_uint, Value, c_uint, Value) -> Value;
    memmove = "LLVMBuildMemMove"(Opaque, Value, c_uint, Value, c_uint, Value) -> Value;
    call_attribute = "LLVMGetCallSiteEnumAttribute"(Value, c_uint, c_uint) -> Opaque;
    attribute_value = "LLVMGetEnumAttributeValue"(Opaque) -> u64;

    find_declarations = "_ZN4llvm15findDVRDeclaresEPNS_5ValueE"(*mut usize, Value);
    described_bits = "_ZNK4llvm17DbgVariableRecord21getFragmentSizeInBitsEv"(DebugRecord) -> Optional;
    fragment = "_ZN4llvm12DIExpression24createFragmentExpressionEPKS0_jj"(Metadata, c_uint, c_uint) -> Optional;
    declare_before = "_ZN4llvm17DbgVariableRecord16createDVRDeclareEPNS_5ValueEPNS_15DILocalVariableEPNS_12DIExpressionEPKNS_10DILocationERS0_"
        (Value, Metadata, u64, Metadata, DebugRecord);
    erase_record = "_ZN4llvm9DbgRecord15eraseFromParentEv"(DebugRecord);

    is_promotable = "_ZN4llvm18isAllocaPromotableEPKNS_10AllocaInstE"(Value) -> bool;
    calculate_dominators = "_ZN4llvm17DominatorTreeBaseINS_10BasicBlockELb0EE11recalculateERNS_8FunctionE"(Opaque, Value);
    promote = "_ZN4llvm15PromoteMemToRegENS_8ArrayRefIPNS_10AllocaInstEEERNS_13DominatorTreeEPNS_15AssumptionCacheE"(*const Value, usize, Opaque, Opaque);
    is_safe_to_load = "_ZN4llvm27isSafeToLoadUnconditionallyEPNS_5ValueEPNS_4TypeENS_5AlignERKNS_10DataLayoutEPNS_11InstructionEPNS_15AssumptionCacheEPKNS_13DominatorTreeEPKNS_17TargetLibraryInfoE"
        (Value, Type, u8, Opaque, Value, usize, usize, usize) -> bool;
    pointer_alignment = "_ZNK4llvm5Value19getPointerAlignmentERKNS_10DataLayoutE"(Value, Opaque) -> u8;
}

static SYMBOLS: LazyLock<Result<Symbols, &'static str>> = LazyLock::new(bind);

/// Fails if the library lacks a function that editing needs.
pub fn require() -> Result<()> {
    SYMBOLS.as_ref().map(drop).map_err(|symbol| anyhow!("this libLLVM has no `{symbol}`"))
}

pub fn symbols() -> &'static Symbols {
    SYMBOLS.as_ref().expect("`require` has passed before anything is edited")
}

//! What an instruction does.

macro_rules! opcodes {
    ($($variant:ident = $keyword:literal,)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum Opcode {
            $($variant,)*
            /// `#dbg_value` and its kin, which stand among a block's instructions.
            DebugRecord,
            #[default]
            Unknown,
        }

        impl Opcode {
            pub const KEYWORDS: &[&str] = &[$($keyword,)*];

            pub fn from_keyword(word: &str) -> Option<Opcode> {
                match word {
                    $($keyword => Some(Opcode::$variant),)*
                    _ => None,
                }
            }

            pub fn keyword(self) -> &'static str {
                match self {
                    $(Opcode::$variant => $keyword,)*
                    Opcode::DebugRecord => "debug record",
                    Opcode::Unknown => "instruction",
                }
            }
        }
    };
}

opcodes! {
    Ret = "ret",
    Br = "br",
    Switch = "switch",
    IndirectBr = "indirectbr",
    Invoke = "invoke",
    CallBr = "callbr",
    Resume = "resume",
    CatchSwitch = "catchswitch",
    CatchRet = "catchret",
    CleanupRet = "cleanupret",
    Unreachable = "unreachable",
    FNeg = "fneg",
    Add = "add",
    FAdd = "fadd",
    Sub = "sub",
    FSub = "fsub",
    Mul = "mul",
    FMul = "fmul",
    UDiv = "udiv",
    SDiv = "sdiv",
    FDiv = "fdiv",
    URem = "urem",
    SRem = "srem",
    FRem = "frem",
    Shl = "shl",
    LShr = "lshr",
    AShr = "ashr",
    And = "and",
    Or = "or",
    Xor = "xor",
    Alloca = "alloca",
    Load = "load",
    Store = "store",
    GetElementPtr = "getelementptr",
    Fence = "fence",
    CmpXchg = "cmpxchg",
    AtomicRmw = "atomicrmw",
    Trunc = "trunc",
    ZExt = "zext",
    SExt = "sext",
    FpTrunc = "fptrunc",
    FpExt = "fpext",
    FpToUi = "fptoui",
    FpToSi = "fptosi",
    UiToFp = "uitofp",
    SiToFp = "sitofp",
    PtrToInt = "ptrtoint",
    PtrToAddr = "ptrtoaddr",
    IntToPtr = "inttoptr",
    BitCast = "bitcast",
    AddrSpaceCast = "addrspacecast",
    ICmp = "icmp",
    FCmp = "fcmp",
    Phi = "phi",
    Select = "select",
    Freeze = "freeze",
    Call = "call",
    VaArg = "va_arg",
    ExtractElement = "extractelement",
    InsertElement = "insertelement",
    ShuffleVector = "shufflevector",
    ExtractValue = "extractvalue",
    InsertValue = "insertvalue",
    LandingPad = "landingpad",
    CatchPad = "catchpad",
    CleanupPad = "cleanuppad",
}

impl Opcode {
    pub fn is_terminator(self) -> bool {
        use Opcode::*;
        matches!(self, Ret | Br | Switch | IndirectBr | Invoke | CallBr | Resume | Unreachable)
            || matches!(self, CatchSwitch | CatchRet | CleanupRet)
    }

    pub fn is_binary(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Sub | Mul | UDiv | SDiv | URem | SRem)
            || matches!(self, FAdd | FSub | FMul | FDiv | FRem)
            || matches!(self, Shl | LShr | AShr | And | Or | Xor)
    }

    /// A cast's one operand is its source, and its result type is its destination.
    pub fn is_cast(self) -> bool {
        use Opcode::*;
        matches!(self, Trunc | ZExt | SExt | BitCast)
            || matches!(self, FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp)
            || matches!(self, PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast)
    }
}

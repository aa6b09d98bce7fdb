//! What functions, variables and signed pointers may be made of.

use crate::verifier::Rule;
use crate::verifier::rules::macros::table_rule;

pub const FUNCTION: Rule = table_rule!("function-form",
    "A function takes and returns plain values. A declaration has nothing that describes a body, and \
     a `naked` function has no frame from which to read its arguments.",
    "define i32 @f(i32 %x) " ["naked " => ""] "{\n  ret i32 %x\n}",
    ("argument of naked function", Word("naked"), "is `naked`, but uses an argument", "remove `naked`, or read the argument's register in inline assembly"),
    ("shouldn't have a personality routine", Word("personality"), "has a personality, but no body", "remove the `personality`, which only a definition needs"),
    ("declaration may not have a !prof|unmaterialized function cannot have", Whole, "has an attachment that describes a body, but no body", "remove the attachment"),
    ("x86_amx but isn't an intrinsic", Word("x86_amx"), "passes an `x86_amx`, but is no intrinsic", "pass the tile as a `<256 x i32>`, or through memory"),
    ("Invalid struct return type", Word("sret"), "returns both through `sret` and by value", "return `void`"),
    ("Functions cannot return aggregate|Function arguments must have first-class|invalid type for function argument", Whole, "takes or returns something that is no value", "use `ptr` for a function, and an empty list for no parameters"),
    ("formal arguments must match|does not match function argument type", Whole, "has arguments that differ from its type", "make a new function to change a signature"),
    ("requires first argument to be i1|requires first argument to not be inreg", Whole, "does not begin with the mask of active lanes", "make the first parameter a plain `i1`"),
    ("Intrinsic functions should never be defined", Whole, "has a body, but its name is reserved", "rename it, or `declare` it"),
    ("name not mangled correctly", Whole, "has a suffix that does not spell its types", "use the name at the end of LLVM's message; `LLVMGetIntrinsicDeclaration` makes it"),
);

pub const VARIABLE: Rule = table_rule!("global-form",
    "A global has a fixed size, and an initializer or target of its own type.",
    "@g = global " ["<vscale x 4 x i32>" => "<4 x i32>"] " zeroinitializer",
    ("Globals cannot contain scalable", Word("vscale"), "holds a scalable vector, whose size is not known until it runs", "use a vector of fixed length, or an `alloca`"),
    ("initializer type does not match", Whole, "has an initializer of another type", "give the global the initializer's type; a string's length counts its final zero"),
    ("invalid use of function-local name", Caret, "is computed in a function, so it cannot be part of a constant", "start the global at zero and `store` the value when the program runs; build a struct or array of such values with `insertvalue`"),
    ("initializer must be sized", Whole, "is defined with a type that has no size", "give the type a body, or make the global `external`"),
    ("too large to fit into the address space", Whole, "is larger than its address space", "make it smaller, or check the pointer size in the data layout"),
    ("huge alignment values", Word("align"), "is aligned to more than 2^32 bytes", "use a smaller alignment"),
    ("must be dso_local", Whole, "cannot be seen from outside, but is not `dso_local`", "mark it `dso_local`"),
    ("an ifunc may not have a", Whole, "is an ifunc, but has an attachment for a body", "move the attachment to the resolver"),
    ("IFunc resolver has incorrect type", Whole, "has a resolver in another address space", "put the ifunc and its resolver in one address space"),
    ("Alias and aliasee types|Aliasee cannot be NULL|Aliasee should be either", Whole, "does not point to a global of its own address space", "point it to a global, or to a constant offset from one"),
    ("signing of ctors/dtors", Whole, "lists a signed pointer", "list the plain function, and set the module flag `ptrauth-init-fini`"),
    ("signed ptrauth constant", Word("ptrauth"), "holds a `ptrauth` constant with a wrong operand", "write `ptrauth (ptr @target, i32 key, i64 discriminator, ptr address)`"),
    ("Invalid bitcast", Whole, "holds a `bitcast` that changes a size or an address space", "use `addrspacecast` between address spaces"),
);

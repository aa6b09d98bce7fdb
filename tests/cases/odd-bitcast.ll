; passes: instsimplify
; llvm: 22
; expect: The constant folder gives the bitcast two lanes where it has three, so the module is invalid. LLVM 23 folds it right.

target datalayout = "E"

define <3 x i16> @relane() {
  %lanes = bitcast <2 x i24> <i24 1, i24 258> to <3 x i16>
  ret <3 x i16> %lanes
}

//! Has LLVM make its remarks without changing what its passes do.
//!
//! A pass asks two questions. "Is any remark wanted?" only makes it word what it knows already.
//! "Are this pass's remarks wanted?", which `-pass-remarks` answers, makes it analyse more: the
//! inliner then counts costs differently, and the lowering of matrices can crash. So irstep says
//! yes to the first alone.

use std::cell::{OnceCell, RefCell};
use std::mem::transmute;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::api::{Opaque, api, bytes_at};
use super::hooks::{replace_methods, tell, trampoline};
use super::{Caller, Context, Image, unwind};

/// Its extra work only looks for the store that kept a load from being removed.
const HARMLESS_PASS: &[u8] = b"gvn";
const PLAN_EXECUTION: &str = "_ZN4llvm24LoopVectorizationPlanner11executePlan";

type Methods = [*const (); 8];

thread_local! {
    static PLAIN: OnceCell<Methods> = const { OnceCell::new() };
    static EARLIER: RefCell<FxHashMap<usize, [*const (); 2]>> = RefCell::default();
    static EXECUTES_PLAN: OnceCell<Vec<Range<usize>>> = const { OnceCell::new() };
}

/// A compiler's handler keeps deciding which remarks its user asked for, and no longer gets any.
pub(super) fn install(context: Context) {
    const HANDLE: usize = 2;
    let api = api();
    // SAFETY: a handler starts with its vtable, and each entry point takes its method's arguments.
    // Where the methods are not found there are no remarks, which the start-up check notices.
    unsafe {
        let handler = (api.diagnostic_handler)(context.0);
        let own: Methods = **handler.cast::<*const Methods>();
        // The first context is one that irstep has made, and so has LLVM's plain handler.
        let plain = PLAIN.with(|plain| *plain.get_or_init(|| own));
        let slot_of = |method: *const ()| plain.iter().position(|&it| it == method);
        let (Some(any), Some(missed)) = (
            slot_of(api.any_remark_is_enabled as *const ()),
            slot_of(api.missed_remark_is_enabled as *const ()),
        ) else {
            return;
        };
        let stand_ins =
            [(HANDLE, plain[HANDLE]), (any, any_entry as *const ()), (missed, missed_entry as _)];
        EARLIER
            .with_borrow_mut(|earlier| earlier.insert(handler as usize, [own[any], own[missed]]));
        replace_methods(handler, own.len(), &stand_ins);
    }
}

/// What `handler` had for "any remark" and for "missed remarks".
fn earlier(handler: Opaque) -> [*const (); 2] {
    EARLIER.with_borrow(|earlier| earlier[&(handler as usize)])
}

/// Whether the vectorizer, asking from `caller`, would take a yes as a reason to mark its loops.
/// It does so only while it carries out a plan.
pub fn remarks_would_edit(caller: Caller) -> bool {
    super::release().remarks_mark_loops
        && EXECUTES_PLAN.with(|code| {
            let find = || Image::of_llvm().map(|image| image.functions_named(PLAN_EXECUTION));
            let code = code.get_or_init(|| find().unwrap_or_default());
            let is_within = |frame: &usize| code.iter().any(|range| range.contains(frame));
            let frames = unwind::capture(caller).frames();
            code.is_empty() || frames.len() < 2 || frames.iter().any(is_within)
        })
}

fn is_wanted(caller: Caller) -> bool {
    let mut is_wanted = false;
    tell(|listener| is_wanted = listener.wants_remarks(caller));
    is_wanted
}

trampoline!(any_entry => any);
trampoline!(missed_entry => missed);

unsafe extern "C" fn any(handler: Opaque, _: usize, _: usize, caller: Caller) -> bool {
    type Any = unsafe extern "C" fn(Opaque) -> bool;
    // SAFETY: LLVM passes the handler. Its own answer is yes if the user asked for remarks.
    is_wanted(caller) || unsafe { transmute::<*const (), Any>(earlier(handler)[0])(handler) }
}

unsafe extern "C" fn missed(
    handler: Opaque,
    pass: *const u8,
    length: usize,
    caller: Caller,
) -> bool {
    type Missed = unsafe extern "C" fn(Opaque, *const u8, usize) -> bool;
    // SAFETY: LLVM passes the handler, and the name's bytes with their number.
    unsafe {
        (bytes_at(pass, length) == HARMLESS_PASS && is_wanted(caller))
            || transmute::<*const (), Missed>(earlier(handler)[1])(handler, pass, length)
    }
}

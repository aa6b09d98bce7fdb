//! Takes the call stack at a hook, and gives each distinct one a number.

use std::cell::RefCell;
use std::rc::Rc;

use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{ExplicitModuleSectionInfo, FrameAddress, Unwinder as _};
use rustc_hash::FxHashMap;

use super::{Caller, Image};

/// Deeper stacks keep their innermost and their outermost frames.
const KEPT_FRAMES: usize = 48;
const MOST_FRAMES: usize = 512;
const REMEMBERED_WALKS: usize = 16;
/// How far the pass manager's frame may lie above the hook that logs a pass.
const MANAGER_DISTANCE: usize = 1024;

/// Numbers one distinct stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stack(u32);

#[derive(Default)]
struct Unwinder {
    tables: UnwinderX86_64<&'static [u8]>,
    /// One holds the rules of only 509 addresses, far fewer than LLVM calls from.
    caches: [CacheX86_64; 32],
    code: Vec<std::ops::Range<usize>>,
    /// Frames above this address belong to the pass managers.
    ceiling: usize,
    frames: Vec<usize>,
    numbers: FxHashMap<Rc<[usize]>, Stack>,
    stacks: Vec<Rc<[usize]>>,
    /// The outer return addresses of the last walk, each after its distance from the stack pointer.
    read: Vec<(usize, usize)>,
    /// The latest walks from a return address, at a depth below the ceiling.
    walks: FxHashMap<(usize, usize), Vec<Walk>>,
}

/// A return address decides where the next one lies. So where all are found again, the stack is the same.
struct Walk {
    stack: Stack,
    read: Box<[(usize, usize)]>,
}

thread_local! {
    static UNWINDER: RefCell<Unwinder> = RefCell::default();
}

/// Lets stacks pass through `image`.
pub fn add_image(image: &Image) {
    let range = |section: Option<(u64, &[u8])>| {
        section.map(|(address, bytes)| address..address + bytes.len() as u64)
    };
    let (frames, index) = (image.section(".eh_frame"), image.section(".eh_frame_hdr"));
    let sections = ExplicitModuleSectionInfo {
        eh_frame_svma: range(frames),
        eh_frame: frames.map(|(_, bytes)| bytes),
        eh_frame_hdr_svma: range(index),
        eh_frame_hdr: index.map(|(_, bytes)| bytes),
        ..Default::default()
    };
    let (start, end) = (image.base, image.end());
    UNWINDER.with_borrow_mut(|unwinder| {
        unwinder.tables.add_module(framehop::Module::new(
            String::new(),
            start as u64..end as u64,
            start as u64,
            sections,
        ));
        unwinder.code.push(start..end);
    });
}

/// Until the next call, stacks end just past the pass manager that logged a pass from `caller`.
pub fn end_stacks_near(caller: Caller) {
    UNWINDER
        .with_borrow_mut(|unwinder| unwinder.ceiling = caller.stack_pointer() + MANAGER_DISTANCE);
}

pub fn capture(caller: Caller) -> Stack {
    UNWINDER.with_borrow_mut(|unwinder| {
        let top = caller.stack_pointer();
        let key = (caller.return_address(), unwinder.ceiling.wrapping_sub(top));
        // SAFETY: the walk read this word at the same depth, between a hook and a live frame.
        let word = |distance: usize| unsafe { ((top + distance) as *const usize).read_volatile() };
        let is_same = |walk: &Walk| walk.read.iter().all(|&(at, address)| word(at) == address);
        if let Some(walks) = unwinder.walks.get_mut(&key)
            && let Some(index) = walks.iter().position(is_same)
        {
            walks.swap(index, index / 2);
            return walks[index / 2].stack;
        }
        unwinder.walk(caller, MOST_FRAMES);
        let stack = unwinder.number_frames();
        let walks = unwinder.walks.entry(key).or_default();
        walks.truncate(REMEMBERED_WALKS - 1);
        walks.push(Walk { stack, read: unwinder.read.as_slice().into() });
        stack
    })
}

/// The stack of those return addresses that lie in LLVM or a plugin.
pub(super) fn stack_of(addresses: impl Iterator<Item = usize>) -> Stack {
    UNWINDER.with_borrow_mut(|unwinder| {
        unwinder.frames = addresses.filter(|&address| unwinder.holds(address)).collect();
        unwinder.number_frames()
    })
}

/// Whether `address` lies in LLVM or a plugin. It is `false` while a stack is being taken.
pub(super) fn is_in_llvm(address: usize) -> bool {
    UNWINDER.with(|unwinder| unwinder.try_borrow().is_ok_and(|unwinder| unwinder.holds(address)))
}

/// Where the function that called the hook returns to.
pub(super) fn second_return_address(caller: Caller) -> Option<usize> {
    UNWINDER.with_borrow_mut(|unwinder| {
        unwinder.walk(caller, 2);
        unwinder.frames.get(1).copied()
    })
}

impl Stack {
    /// Return addresses, innermost first.
    pub fn frames(self) -> Vec<usize> {
        UNWINDER.with_borrow(|unwinder| unwinder.stacks[self.0 as usize].to_vec())
    }
}

impl Unwinder {
    fn holds(&self, address: usize) -> bool {
        self.code.iter().any(|code| code.contains(&address))
    }

    fn number_frames(&mut self) -> Stack {
        if self.frames.len() > KEPT_FRAMES {
            self.frames.drain(KEPT_FRAMES / 2..self.frames.len() - KEPT_FRAMES / 2);
        }
        if let Some(&stack) = self.numbers.get(self.frames.as_slice()) {
            return stack;
        }
        let stack = Stack(self.stacks.len() as u32);
        let frames: Rc<[usize]> = self.frames.as_slice().into();
        self.stacks.push(frames.clone());
        self.numbers.insert(frames, stack);
        stack
    }

    fn walk(&mut self, caller: Caller, most: usize) {
        let readable = caller.stack_pointer() as u64..self.ceiling as u64;
        let mut read = |address: u64| {
            let word = readable.contains(&address).then_some(address as *const u64).ok_or(())?;
            // SAFETY: it lies in this thread's stack, between a hook and a frame that is still live.
            Ok(unsafe { word.read_unaligned() })
        };
        let mut address = caller.return_address() as u64;
        let mut registers = UnwindRegsX86_64::new(
            address,
            caller.stack_pointer() as u64,
            caller.frame_pointer() as u64,
        );
        self.frames.clear();
        self.read.clear();
        while self.holds(address as usize) {
            self.frames.push(address as usize);
            let Some(frame) =
                FrameAddress::from_return_address(address).filter(|_| self.frames.len() < most)
            else {
                break;
            };
            let cache = &mut self.caches[address as usize % self.caches.len()];
            let Ok(Some(next)) = self.tables.unwind_frame(frame, &mut registers, cache, &mut read)
            else {
                break;
            };
            address = next;
            self.read.push((registers.sp() as usize - 8 - caller.stack_pointer(), next as usize));
        }
    }
}

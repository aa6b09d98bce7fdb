//! Has the last pass of a compiler's back end write assembly for irstep, in place of the compiler's file.

use std::cell::RefCell;
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};

use crate::llvm::api::{Opaque, api, bytes_at, function};
use crate::llvm::log;
use crate::llvm::memory::Memory;

const UNKNOWN: &str = "its assembly printer is not as irstep expects";

/// Values of `CodeGenFileType`.
const ASSEMBLY: i32 = 0;
const NOTHING: i32 = 2;

thread_local! {
    static TEXT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// An `AsmPrinter` that has yet to run, with its target machine and its `MCContext`.
#[derive(Clone, Copy)]
pub struct Printer {
    pub(super) pass: Opaque,
    pub(super) machine: Opaque,
    pub(super) context: Opaque,
}

/// What a diverted printer has written.
pub fn take_assembly() -> String {
    String::from_utf8_lossy(&TEXT.take()).into_owned()
}

impl Printer {
    /// How the symbols begin of the class that puts a back end together. LLVM 19 has the second.
    pub(super) const MACHINE_CLASSES: [&str; 2] =
        ["_ZN4llvm24CodeGenTargetMachineImpl", "_ZN4llvm17LLVMTargetMachine"];

    /// In a copy: gives the pass a streamer that writes text with comments, for [`take_assembly`].
    ///
    /// The pass holds its streamer, and a flag for whether that takes comments. Both are found as
    /// the difference between two new printers, so no offset has to be known.
    pub fn divert(self) -> Result<()> {
        // SAFETY: the machine is live.
        unsafe { (api().set_verbose_assembly)(self.machine, 1) };
        let stream = text_stream()?;
        let (silent, verbose) = (self.streamer(stream, NOTHING)?, self.streamer(stream, ASSEMBLY)?);
        let [without, with] = self.printers_of([silent, verbose])?;
        let place = with.iter().position(|&word| word == verbose).context(UNKNOWN)?;
        let (memory, pass) = (Memory::open()?, self.pass.cast::<usize>());
        // A streamer's first field is its context.
        let own = memory.word(pass.wrapping_add(place) as usize);
        let context = own.and_then(|own| memory.word(own.checked_add(size_of::<usize>())?));
        ensure!(without[place] == silent && context == Some(self.context as usize), UNKNOWN);
        // SAFETY: the pass is such a printer, and these are its fields. Its old streamer is never freed.
        unsafe {
            pass.add(place).write(verbose);
            for (index, (without, with)) in without.into_iter().zip(with).enumerate() {
                let flag = with ^ without;
                if flag.is_power_of_two() && with & flag != 0 && memory.word(with).is_none() {
                    *pass.add(index) |= flag;
                }
            }
        }
        Ok(())
    }

    fn streamer(self, stream: Opaque, file_type: i32) -> Result<usize> {
        const CREATE: &str =
            "16createMCStreamerERNS_17raw_pwrite_streamEPS1_NS_15CodeGenFileTypeERNS_9MCContextE";
        type Create = unsafe extern "C" fn(&mut [usize; 2], Opaque, Opaque, Opaque, i32, Opaque);
        let [new, old] = Printer::MACHINE_CLASSES.map(|class| format!("{class}{CREATE}"));
        // An `Expected`: a pointer, and then a bit for whether that is an error.
        let mut result = [0; 2];
        // SAFETY: the function has that type, and needs no second stream.
        unsafe {
            let create = function::<Create>(&[&new, &old]).context(UNKNOWN)?;
            create(&mut result, self.machine, stream, null_mut(), file_type, self.context);
        }
        ensure!(result[0] != 0 && result[1] & 1 == 0, "its target cannot write assembly");
        Ok(result[0])
    }

    /// The words of a plain `AsmPrinter` for each streamer, made at one address.
    fn printers_of(self, streamers: [usize; 2]) -> Result<[Vec<usize>; 2]> {
        const NEW: &str = "_ZN4llvm10AsmPrinterC2ERNS_13TargetMachineESt10unique_ptrINS_10MCStreamerESt14default_deleteIS4_EE";
        const WORDS: usize = 1024;
        type New = unsafe extern "C" fn(*mut usize, Opaque, &mut usize, &u8);
        // Later releases also take the address that stands for the pass's class.
        // SAFETY: the constructor has that type.
        let new: New = unsafe { function(&[&format!("{NEW}Rc"), NEW]) }.context(UNKNOWN)?;
        let (mut room, class) = (vec![0; WORDS], 0);
        Ok(streamers.map(|mut streamer| {
            room.fill(0);
            // SAFETY: the room is several times a printer's size. Nothing uses or destroys the printer.
            unsafe { new(room.as_mut_ptr(), self.machine, &mut streamer, &class) };
            room.clone()
        }))
    }
}

/// A `raw_fd_ostream` with no file and no buffer, whose writes go to [`TEXT`].
fn text_stream() -> Result<Opaque> {
    const WORDS: usize = 64;
    const NEW: &str = "_ZN4llvm14raw_fd_ostreamC1EibbNS_11raw_ostream11OStreamKindE";
    type New = unsafe extern "C" fn(Opaque, i32, bool, bool, i32);
    unsafe extern "C" fn written(_: Opaque, data: *const u8, length: usize) {
        // SAFETY: LLVM passes bytes and their number.
        TEXT.with_borrow_mut(|text| text.extend_from_slice(unsafe { bytes_at(data, length) }));
    }
    let stream: Opaque = vec![0_usize; WORDS].leak().as_mut_ptr().cast();
    // SAFETY: the constructor has that type, and the room is several times a stream's size.
    unsafe {
        function::<New>(&[NEW]).context(UNKNOWN)?(stream, -1, false, true, 0);
        log::replace_writer(stream, written as *const ())?;
    }
    Ok(stream)
}

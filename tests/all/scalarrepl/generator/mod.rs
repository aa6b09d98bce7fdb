//! Seeded random functions that use allocas in many ways, and return a hash of what they read.
//!
//! The generator follows which bytes are defined, and lets no other into the hash. Conditions and
//! indices rest on `%yes`, which is true, though the pass cannot know that.

mod acts;
mod types;

use std::ops::Range;

use acts::{Act, STYLES};
use fastrand::Rng;
use types::{Component, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// Has a `main` that prints each function's result.
    Host,
    /// Its functions take no argument, so they can be folded.
    BigEndian,
}

const DECLARATIONS: &str = "\
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare i32 @printf(ptr, ...)
@format = constant [6 x i8] c\"%llx\\0A\\00\"
@escaped = global ptr null
";

/// Has `@seedN` for each seed.
pub fn module(target: Target, seeds: Range<u64>) -> String {
    let functions: String = seeds.clone().map(|seed| Function::write(target, seed)).collect();
    if target == Target::BigEndian {
        return format!("target datalayout = \"E-i64:64-n32:64\"\n{DECLARATIONS}{functions}");
    }
    let call = |seed| {
        format!(
            "  %r{seed} = call i64 @seed{seed}(i1 true)\n  \
             call i32 (ptr, ...) @printf(ptr @format, i64 %r{seed})\n"
        )
    };
    let calls: String = seeds.map(call).collect();
    format!(
        "target triple = \"x86_64-unknown-linux-gnu\"\n{DECLARATIONS}{functions}\n\
         define i32 @main() {{\n{calls}  ret i32 0\n}}\n"
    )
}

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Undefined,
    Defined,
    /// Written as an `i1`, and readable only as one.
    Flag,
}

/// An alloca or a constant global.
struct Object {
    name: String,
    ty: Type,
    bytes: Vec<Byte>,
}

/// Bytes of an object, with a pointer to them.
#[derive(Clone)]
struct Place {
    object: usize,
    offset: usize,
    pointer: String,
    align: usize,
}

struct Function {
    rng: Rng,
    target: Target,
    /// The allocas, and last a constant global with the type of the first.
    objects: Vec<Object>,
    body: String,
    names: usize,
    block: String,
    hash: String,
    /// Whether the code that is being written runs.
    is_reached: bool,
}

impl Function {
    fn write(target: Target, seed: u64) -> String {
        let mut function = Function {
            rng: Rng::with_seed(seed),
            target,
            objects: Vec::new(),
            body: String::new(),
            names: 0,
            block: "entry".to_owned(),
            hash: "1".to_owned(),
            is_reached: true,
        };
        let style = &STYLES[seed as usize % STYLES.len()];
        let types = std::iter::repeat_with(|| (style.ty)(&mut function.rng));
        let types: Vec<Type> = types.filter(|ty| ty.stride() <= style.most_bytes).take(2).collect();
        for index in 0..function.rng.usize(1..4) {
            let ty = types[index / 2].clone();
            let name = function.value(format!("alloca {ty}, align {}", ty.align()));
            function.objects.push(Object { name, bytes: vec![Byte::Undefined; ty.stride()], ty });
        }
        let global = function.add_global(format!("@table{seed}"));
        (style.first)(&mut function);
        for _ in 0..function.rng.usize(3..9) {
            let act: Act = style.acts[function.rng.usize(..style.acts.len())];
            act(&mut function);
        }
        function.read_some_of_each();
        let Function { body, hash, .. } = function;
        let (parameter, first) = match target {
            Target::Host => ("i1 %yes", ""),
            Target::BigEndian => ("", "  %yes = icmp eq i8 0, 0\n"),
        };
        format!(
            "\n{global}\ndefine i64 @seed{seed}({parameter}) {{\nentry:\n{first}{body}  ret i64 {hash}\n}}\n"
        )
    }

    fn add_global(&mut self, name: String) -> String {
        let ty = self.objects[0].ty.clone();
        let line =
            format!("{name} = constant {}, align {}", ty.constant(&mut self.rng), ty.align());
        let bytes = vec![Byte::Undefined; ty.stride()];
        self.objects.push(Object { name, ty: ty.clone(), bytes });
        self.note_store(self.global(), 0, &ty);
        line
    }

    fn global(&self) -> usize {
        self.objects.len() - 1
    }

    fn line(&mut self, text: String) {
        self.body += &format!("  {text}\n");
    }

    fn name(&mut self, start: &str) -> String {
        self.names += 1;
        format!("{start}{}", self.names)
    }

    fn value(&mut self, text: String) -> String {
        let name = self.name("%v");
        self.line(format!("{name} = {text}"));
        name
    }

    /// A value that the pass cannot know, after its type.
    fn hidden(&mut self, ty: &Type, constant: String) -> String {
        let other = ty.constant(&mut self.rng);
        format!("{ty} {}", self.value(format!("select i1 %yes, {constant}, {other}")))
    }

    fn any_value(&mut self, ty: &Type) -> String {
        let constant = ty.constant(&mut self.rng);
        if self.rng.usize(..3) == 0 { constant } else { self.hidden(ty, constant) }
    }

    fn any_alloca(&mut self) -> usize {
        self.rng.usize(..self.global())
    }

    fn any_component(&mut self, object: usize) -> Component {
        self.rng.choice(self.objects[object].ty.components()).unwrap()
    }

    fn place_with(&self, object: usize, offset: usize, pointer: String) -> Place {
        let align = 1 << (offset | self.objects[object].ty.align()).trailing_zeros();
        Place { object, offset, pointer, align }
    }

    /// By a byte offset, which may overshoot and come back.
    fn place_at(&mut self, object: usize, offset: usize) -> Place {
        let mut pointer = self.objects[object].name.clone();
        let detour = self.rng.usize(..=self.objects[object].bytes.len()) as isize;
        let detour = if self.rng.usize(..4) == 0 { detour } else { 0 };
        for step in [detour, offset as isize - detour].into_iter().filter(|&step| step != 0) {
            pointer = self.value(format!("getelementptr inbounds i8, ptr {pointer}, i64 {step}"));
        }
        self.place_with(object, offset, pointer)
    }

    fn place_of(&mut self, object: usize, component: &Component) -> Place {
        if self.rng.usize(..3) == 0 {
            return self.place_at(object, component.offset);
        }
        let Object { name, ty, .. } = &self.objects[object];
        let path: String = component.path.iter().map(|index| format!(", i32 {index}")).collect();
        let pointer = self.value(format!("getelementptr inbounds {ty}, ptr {name}, i64 0{path}"));
        self.place_with(object, component.offset, pointer)
    }

    fn set_bytes(&mut self, object: usize, offset: usize, bytes: &[Byte]) {
        if self.is_reached {
            self.objects[object].bytes[offset..][..bytes.len()].copy_from_slice(bytes);
        }
    }

    /// Storing an aggregate leaves its padding undefined.
    fn note_store(&mut self, object: usize, offset: usize, ty: &Type) {
        self.set_bytes(object, offset, &vec![Byte::Undefined; ty.size()]);
        for leaf in ty.leaves() {
            self.set_bytes(object, offset + leaf.offset, &vec![byte_of(&leaf.ty); leaf.ty.size()]);
        }
    }

    fn store(&mut self, place: &Place, ty: &Type) {
        let value = self.any_value(ty);
        self.line(format!("store {value}, ptr {}, align {}", place.pointer, place.align));
        self.note_store(place.object, place.offset, ty);
    }

    /// Hashes the leaves that are defined.
    fn load(&mut self, place: &Place, ty: &Type) {
        let whole = self.value(format!("load {ty}, ptr {}, align {}", place.pointer, place.align));
        for leaf in ty.leaves() {
            let bytes = &self.objects[place.object].bytes[place.offset + leaf.offset..];
            if bytes[..leaf.ty.size()].iter().all(|&byte| byte == byte_of(&leaf.ty)) {
                let path: String = leaf.path.iter().map(|index| format!(", {index}")).collect();
                let value = match path.is_empty() {
                    true => whole.clone(),
                    false => self.value(format!("extractvalue {ty} {whole}{path}")),
                };
                self.mix(&leaf.ty, value);
            }
        }
    }

    fn mix(&mut self, ty: &Type, value: String) {
        let bits = if *ty == Type::Int(1) { 1 } else { ty.size() * 8 };
        let number = match ty {
            Type::Int(_) => value,
            Type::Pointer => self.value(format!("ptrtoint ptr {value} to i64")),
            _ => self.value(format!("bitcast {ty} {value} to i{bits}")),
        };
        for shift in (0..bits).step_by(64) {
            let word = match bits {
                64 => number.clone(),
                ..64 => self.value(format!("zext i{bits} {number} to i64")),
                _ => {
                    let shifted = self.value(format!("lshr i{bits} {number}, {shift}"));
                    self.value(format!("trunc i{bits} {shifted} to i64"))
                }
            };
            let spread = self.value(format!("mul i64 {}, 1099511628211", self.hash));
            self.hash = self.value(format!("add i64 {spread}, {word}"));
        }
    }

    fn read_some_of_each(&mut self) {
        for object in 0..self.global() {
            let mut leaves: Vec<Component> = self.objects[object].ty.leaves().collect();
            self.rng.shuffle(&mut leaves);
            for leaf in leaves.iter().take(3) {
                let place = self.place_of(object, leaf);
                self.load(&place, &leaf.ty);
            }
        }
    }

    fn start_block(&mut self, block: &str) {
        self.body += &format!("{block}:\n");
        self.block = block.to_owned();
    }

    /// Writes `arm` in a block that runs or not. Returns whether it does, the block before, and its own.
    fn branch(&mut self, arm: impl FnOnce(&mut Self)) -> (bool, String, String) {
        let (before, then, after) = (self.block.clone(), self.name("then"), self.name("after"));
        let is_taken = self.rng.bool();
        let [first, second] = if is_taken { [&then, &after] } else { [&after, &then] };
        self.line(format!("br i1 %yes, label %{first}, label %{second}"));
        self.start_block(&then);
        self.is_reached = is_taken;
        arm(self);
        self.is_reached = true;
        self.line(format!("br label %{after}"));
        self.start_block(&after);
        (is_taken, before, then)
    }
}

fn byte_of(leaf: &Type) -> Byte {
    if *leaf == Type::Int(1) { Byte::Flag } else { Byte::Defined }
}

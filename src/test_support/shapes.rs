//! Modules of one function that is large in a single respect, as generated or unrolled code is.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// One block of arithmetic and calls.
    Block,
    /// One block with a struct on the stack for each call.
    Allocas,
    /// One block of loads, each with a TBAA type of its own.
    Metadata,
    /// A phi that loses and exchanges inputs one at a time.
    Phi,
    /// A switch that gains cases, and has them redirected, one at a time.
    Switch,
    /// Loops, one after the other.
    Loops,
}

impl Shape {
    pub const ALL: [Shape; 6] =
        [Shape::Block, Shape::Allocas, Shape::Metadata, Shape::Phi, Shape::Switch, Shape::Loops];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The module in which the shape's part is repeated `count` times.
    pub fn module(self, count: usize) -> String {
        let each = |part: fn(usize) -> String| (0..count).map(part).collect::<String>();
        let list = |item: fn(usize) -> String| Vec::from_iter((0..count).map(item)).join(", ");
        let body = match self {
            Shape::Block => format!("%x0 = add i32 %a, 1\n{}ret i32 %x{count}", each(arithmetic)),
            Shape::Allocas => {
                let allocas = each(|n| format!("%p{n} = alloca {{ i32, i32 }}\n"));
                format!("{allocas}{}ret i32 %a", each(store_and_load))
            }
            Shape::Metadata => format!("{}ret i32 %a", each(tagged_load)),
            Shape::Phi => format!(
                "br label %test0\n{}test{count}:\nbr label %join\n\
                 join:\n%r = phi i32 {}, [ %a, %test{count} ]\nret i32 %r",
                each(early_exit),
                list(|n| format!("[ %v{n}, %exit{n} ]")),
            ),
            Shape::Switch => {
                format!("br label %test0\n{}test{count}:\nret i32 %a", each(comparison))
            }
            Shape::Loops => format!("br label %next0\n{}next{count}:\nret i32 %a", each(a_loop)),
        };
        let nodes = if self == Shape::Metadata { each(tbaa_type) } else { String::new() };
        format!(
            "declare void @use(i32)\ndeclare i32 @get(i32)\n\
             define i32 @f(i32 %a, ptr %q) {{\nentry:\n{body}\n}}\n!0 = !{{!\"root\"}}\n{nodes}"
        )
    }
}

fn arithmetic(n: usize) -> String {
    let next = n + 1;
    format!(
        "%m{n} = mul i32 %x{n}, 8\n%x{next} = xor i32 %m{n}, %a\ncall void @use(i32 %x{next})\n"
    )
}

fn store_and_load(n: usize) -> String {
    format!(
        "%g{n} = getelementptr {{ i32, i32 }}, ptr %p{n}, i32 0, i32 1
         store i32 %a, ptr %g{n}
         %v{n} = load i32, ptr %g{n}
         call void @use(i32 %v{n})\n"
    )
}

fn tagged_load(n: usize) -> String {
    let tag = 2 * n + 2;
    format!(
        "%v{n} = load volatile i32, ptr %q, !tbaa !{tag}
         %m{n} = mul i32 %v{n}, 8
         call void @use(i32 %m{n})\n"
    )
}

fn tbaa_type(n: usize) -> String {
    let (ty, tag) = (2 * n + 1, 2 * n + 2);
    format!("!{ty} = !{{!\"t{n}\", !0, i64 0}}\n!{tag} = !{{!{ty}, !{ty}, i64 0}}\n")
}

/// Every third exit is never taken, which InstCombine finds out. The value of another is rewritten.
fn early_exit(n: usize) -> String {
    let (next, bit) = (n + 1, usize::from(n.is_multiple_of(3)));
    format!(
        "test{n}:
         %g{n} = call i32 @get(i32 {n})
         %o{n} = or i32 %g{n}, {bit}
         %c{n} = icmp eq i32 %o{n}, 0
         br i1 %c{n}, label %exit{n}, label %test{next}
         exit{n}:
         %h{n} = call i32 @get(i32 %a)
         %v{n} = mul i32 %h{n}, {}
         br label %join\n",
        n % 3 + 2
    )
}

/// SimplifyCFG folds these tests into one switch. Every other case is a block that only jumps.
fn comparison(n: usize) -> String {
    let next = n + 1;
    let case = match n % 2 {
        0 => format!("call void @use(i32 {n})\nret i32 {n}"),
        _ => format!("br label %case{}", n - 1),
    };
    format!(
        "test{n}:
         %c{n} = icmp eq i32 %a, {}
         br i1 %c{n}, label %case{n}, label %test{next}
         case{n}:
         {case}\n",
        3 * n
    )
}

fn a_loop(n: usize) -> String {
    let next = n + 1;
    format!(
        "next{n}:
         %n{n} = call i32 @get(i32 {n})
         br label %head{n}
         head{n}:
         %i{n} = phi i32 [ 0, %next{n} ], [ %j{n}, %body{n} ]
         %c{n} = icmp slt i32 %i{n}, %n{n}
         br i1 %c{n}, label %body{n}, label %next{next}
         body{n}:
         %k{n} = mul i32 %n{n}, %a
         %s{n} = add i32 %k{n}, %i{n}
         call void @use(i32 %s{n})
         %j{n} = add nsw i32 %i{n}, 1
         br label %head{n}\n"
    )
}

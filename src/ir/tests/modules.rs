use crate::ir::{Definition, Entry, Metadata, Module, Source, Text, Type, name};

/// Each block's name, and each instruction's line, name and opcode.
#[track_caller]
fn check(text: &str, expected: &str) {
    let mut found = Vec::new();
    for function in &Module::parse(text).functions {
        found.push(format!("@{}", function.name()));
        for block in function.blocks() {
            found.push(format!("{}:", name::spell(&block.name)));
            for placed in &block.instructions {
                let span = placed.span.unwrap();
                assert_eq!(placed.text, &text[span.range()]);
                let result =
                    placed.name.as_ref().map(|result| format!("%{}=", name::spell(result)));
                let (result, opcode) = (result.unwrap_or_default(), placed.opcode.keyword());
                let mark = if placed.opaque { "?" } else { "" };
                found.push(format!("{}/{result}{opcode}{mark}", span.line));
            }
        }
    }
    assert_eq!(found.join(" "), expected);
}

#[test]
fn unnamed_values_and_blocks_are_numbered() {
    check(
        "define i8 @f(i8, i8 %a) { add i8 %0, 1 call void @g() br label %3 %7 = add i8 1, 1 %\"9\" = add i8 1, 1 call i8 @h() ret i8 %8 }",
        "@f 1: 1/%2=add 1/call 1/br 3: 1/%7=add 1/%\"9\"=add 1/%8=call 1/ret",
    );
}

#[test]
fn lines_survive_a_bom_crlf_and_comments() {
    check(
        "\u{feff}define void @f() {\r\n\"a b\": ; x\r\n  call void @g(i8 1, ; y\r\n i8 2)\r\n\r\n ret void\r\n}\r\ndeclare void @g(i8, i8)",
        "@f \"a b\": 3/call 6/ret @g",
    );
}

#[test]
fn trouble_stays_within_its_instruction() {
    check(
        "define void @f() {\n%p = phi i8\n%q = what { i8 } add\n%r = add i8 1,\n%r = mul i8 1, 1 huh\nb:\nc:\nret void\ndefine what @g() {\nret void }",
        "@f 0: 2/%p=phi 3/%q=instruction? 4/%r=add? 5/%r=mul? b: c: 8/ret @g 0: 10/ret",
    );
}

const MODULE: &str = r#"
target triple = "bpf"
%pair = type { i8, %inner }
%inner = type { half }
@"llvm.s:0:4$0:1" = external global i64, !llvm.preserve.access.index !1 #0
@table = internal constant [2 x ptr] [ptr @f, ptr null], section "x", align 8
declare !dbg !1 void @g(ptr byval(%pair))
define internal fastcc zeroext i8 @f(%pair %p) #0 gc "shadow-stack" personality ptr @g !dbg !1 {
  %x = extractvalue %pair %p, 1, 0
  #dbg_value(half %x, !1, !DIExpression(), !1)
  %y = fadd half %x, %x
  ret i8 0
}
attributes #0 = { nounwind memory(argmem: read) "key"="value" }
!named = !{!0}
!0 = distinct !{!0, !"int", i64 4, null, !{}}
!1 = !DIDerivedType(tag: DW_TAG_member, name: "a\22", offset: 32, flags: DIFlagA | DIFlagB)
"#;

#[test]
fn headers_and_globals() {
    let module = Module::parse(MODULE);
    let header = module.header("f").unwrap();
    assert_eq!(module.triple, "bpf");
    assert_eq!(header.linkage.as_deref(), Some("internal"));
    assert_eq!(header.calling_convention.as_deref(), Some("fastcc"));
    assert_eq!(header.gc.as_deref(), Some("shadow-stack"));
    assert_eq!(header.personality.as_ref().unwrap().global(), Some("g"));
    assert_eq!(header.function_type().to_string(), "i8 (%pair)");
    let attributes = module.expand(&header.attributes);
    assert_eq!(attributes.find("memory").unwrap().argument.as_deref(), Some("argmem: read"));
    assert_eq!(attributes.find("key").unwrap().argument.as_deref(), Some("value"));

    let globals: Vec<_> = module.globals().collect();
    assert_eq!(globals[0].name, "llvm.s:0:4$0:1");
    assert_eq!(globals[0].attachment("llvm.preserve.access.index"), Some(&Metadata::Ref(1)));
    assert_eq!(globals[1].initializer.as_ref().unwrap().text, "[ptr @f, ptr null]");
    assert_eq!(globals[1].attributes.number("align"), Some(8));
}

#[test]
fn definitions_and_uses() {
    let module = Module::parse(MODULE);
    let function = module.function("f").unwrap();
    let uses = function.def_use().uses("x");
    assert_eq!(uses.iter().map(|each| each.operand).collect::<Vec<_>>(), [0, 1]);
    let extract = function.defining(&function[uses[0].user].operands[0]).unwrap();
    assert_eq!(module.result_type(extract).to_string(), "half");
    assert_eq!(function.def_use().definition("p"), Some(Definition::Parameter(0)));
}

#[test]
fn metadata_nodes() {
    let module = Module::parse(MODULE);
    let tuple = module.node(&module.named_metadata("named").unwrap().operands[0]).unwrap();
    assert!(tuple.distinct);
    assert_eq!((tuple.operands[1].string(), tuple.operands[2].int()), (Some("int"), Some(4)));
    let member = module.node_by_id(1).unwrap();
    assert!(member.is("DIDerivedType") && member.has_flag("flags", "DIFlagB"));
    assert_eq!(member.field("name").unwrap().string(), Some("a\""));
    assert_eq!(member.field("offset").unwrap().int(), Some(32));
    assert_eq!(module.source().span(Entry::Node(1)).unwrap().line, 17);
}

#[test]
fn a_source_may_serve_bare_bodies() {
    struct Bodies;
    impl Source for Bodies {
        fn text(&self, entry: Entry<'_>) -> Option<Text> {
            match entry {
                Entry::Type("T") => Some("{ i8, ptr }".into()),
                Entry::Node(7) => Some("!{i8 1}".into()),
                Entry::Function("f") => Some("define i8 @f() {".into()),
                _ => None,
            }
        }

        fn global_names(&self) -> Vec<Text> {
            Vec::new()
        }
    }
    let module = Module::new(Bodies, "p:16:16", "", Vec::new());
    assert_eq!(module.field_offsets(&Type::Named("T".into())), Some(vec![0, 2]));
    assert_eq!(module.node_by_id(7).unwrap().operands[0].int(), Some(1));
    assert_eq!(module.header("f").unwrap().return_type, Type::Int(8));
}

//! A CO-RE relocation, and the name of the global that stands for it.

use std::fmt;

/// In the order of BTF's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    ByteOffset,
    ByteSize,
    FieldExists,
    Signedness,
    LeftShift,
    RightShift,
    LocalTypeId,
    KernelTypeId,
    TypeExists,
    TypeSize,
    EnumeratorExists,
    EnumeratorValue,
    TypeMatches,
}

const QUESTIONS: [(Question, &str); 13] = [
    (Question::ByteOffset, "byte offset"),
    (Question::ByteSize, "byte size"),
    (Question::FieldExists, "field existence"),
    (Question::Signedness, "signedness"),
    (Question::LeftShift, "left shift"),
    (Question::RightShift, "right shift"),
    (Question::LocalTypeId, "local type id"),
    (Question::KernelTypeId, "kernel type id"),
    (Question::TypeExists, "type existence"),
    (Question::TypeSize, "type size"),
    (Question::EnumeratorExists, "enumerator existence"),
    (Question::EnumeratorValue, "enumerator value"),
    (Question::TypeMatches, "type match"),
];

impl Question {
    pub fn numbered(number: u64) -> Option<Question> {
        QUESTIONS.get(usize::try_from(number).ok()?).map(|&(question, _)| question)
    }

    pub fn words(self) -> &'static str {
        QUESTIONS[self as usize].1
    }

    pub fn is_about_field(self) -> bool {
        self as usize <= Question::RightShift as usize
    }

    pub fn is_about_existence(self) -> bool {
        use Question::{EnumeratorExists, FieldExists, TypeExists, TypeMatches};
        matches!(self, FieldExists | TypeExists | EnumeratorExists | TypeMatches)
    }

    pub fn is_about_enumerator(self) -> bool {
        matches!(self, Question::EnumeratorExists | Question::EnumeratorValue)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Relocation {
    /// `llvm.task:0:40$0:1:2`
    Access { root: String, question: Question, value: i64, indices: Vec<u32> },
    /// `llvm.btf_type_id.3$7`. The number counts through the whole module.
    TypeId { number: Option<usize>, question: Question },
}

impl Relocation {
    pub fn parse(name: &str) -> Option<Relocation> {
        let (head, tail) = name.strip_prefix("llvm.")?.rsplit_once('$')?;
        let question = |text: &str| Question::numbered(text.parse().ok()?);
        if let Some(number) = head.strip_prefix("btf_type_id.") {
            let number = Some(number.parse().ok()?);
            return Some(Relocation::TypeId { number, question: question(tail)? });
        }
        let (head, value) = head.rsplit_once(':')?;
        let (root, kind) = head.rsplit_once(':')?;
        Some(Relocation::Access {
            root: root.into(),
            question: question(kind)?,
            value: value.parse().ok()?,
            indices: tail.split(':').map(|index| index.parse().ok()).collect::<Option<_>>()?,
        })
    }

    pub fn question(&self) -> Question {
        let (Relocation::Access { question, .. } | Relocation::TypeId { question, .. }) = self;
        *question
    }

    /// The answer for the types compiled in, which the loader overwrites.
    pub fn value(&self) -> Option<i64> {
        match self {
            Relocation::Access { value, .. } => Some(*value),
            Relocation::TypeId { .. } => None,
        }
    }

    pub fn access_string(&self) -> Option<String> {
        let Relocation::Access { indices, .. } = self else { return None };
        Some(indices.iter().map(u32::to_string).collect::<Vec<_>>().join(":"))
    }
}

impl fmt::Display for Relocation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = self.question() as u8;
        match self {
            Relocation::Access { root, value, .. } => {
                let access = self.access_string().unwrap_or_default();
                write!(formatter, "llvm.{root}:{kind}:{value}${access}")
            }
            Relocation::TypeId { number, .. } => {
                let number = number.map_or("N".into(), |number| number.to_string());
                write!(formatter, "llvm.btf_type_id.{number}${kind}")
            }
        }
    }
}

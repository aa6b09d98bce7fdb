//! The TOML file, read and written. Its keys are a promise.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use toml::{Spanned, Value};

use super::{Nth, Place, Stop, Subject, Tour};
use crate::files::{Language, TextFile, line_at};
use crate::passes::Pipeline;
use crate::query::filter::Filter;
use crate::samples::Sample;
use crate::text::{Mistake, did_you_mean};
use crate::trace::Options;
use crate::view::slide::{SlidePane, Stretch, with_sigil};

const FORMAT: i64 = 1;

type Key<T = String> = Option<Spanned<T>>;

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct TourTable {
    format: i64,
    title: Option<String>,
    about: Option<String>,
    module: Key,
    sample: Key,
    trace: Key,
    build: Key,
    follow: Key<Vec<String>>,
    passes: Key,
    triple: Key,
    cpu: Key,
    #[serde(rename = "strip-optnone")]
    strip_optnone: Key<bool>,
    #[serde(default)]
    stop: Vec<Spanned<StopTable>>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct StopTable {
    title: Option<String>,
    at: Key<End>,
    #[serde(rename = "where")]
    filter: Key,
    finding: Key,
    nth: Key<Value>,
    whole_run: Key<bool>,
    function: Option<String>,
    value: Option<String>,
    lines: Key<Value>,
    pane: Key,
    source: Key<bool>,
    run: Key,
    verdict: Key<bool>,
    note: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum End {
    Input,
    Result,
}

/// Read first and alone, so that a later format is not blamed for its new keys.
#[derive(Deserialize)]
struct Version {
    format: Key<Value>,
}

pub fn parse(file: &TextFile) -> Result<Tour> {
    read(file).map_err(|Mistake { span, message }| {
        let line = line_at(&file.text, span.start);
        let words = file.text.lines().nth(line - 1).unwrap_or_default();
        file.mistake_at(span.start, &format!("{message}\n{line} | {words:.100}"))
    })
}

fn wrong<T>(key: &Spanned<T>, message: impl Into<String>) -> Mistake {
    Mistake::new(key.span(), message)
}

fn read(file: &TextFile) -> Result<Tour, Mistake> {
    let (TextFile { path, text }, Version { format }) = (file, file.parsed()?);
    let format = format
        .filter(|format| format.get_ref().is_integer())
        .ok_or_else(|| Mistake::new(0..0, format!("a tour begins with `format = {FORMAT}`")))?;
    if format.get_ref().as_integer() != Some(FORMAT) {
        let message = format!("this irstep reads only tours of format {FORMAT}");
        return Err(wrong(&format, message));
    }
    let table: TourTable = file.parsed()?;
    let subject = table.subject(path.parent().unwrap_or(path))?;
    if table.stop.is_empty() {
        return Err(Mistake::new(0..0, "a tour needs at least one `[[stop]]`"));
    }
    Ok(Tour {
        name: path.display().to_string(),
        title: table.title.unwrap_or_default(),
        about: table.about.unwrap_or_default(),
        subject,
        stops: read_stops(table.stop, text)?,
    })
}

/// For text whose module or trace need not exist yet.
pub fn stops_of(text: &str) -> Result<Vec<Stop>> {
    let table: TourTable = toml::from_str(text)?;
    read_stops(table.stop, text).map_err(|mistake| anyhow!(mistake.message))
}

fn read_stops(tables: Vec<Spanned<StopTable>>, text: &str) -> Result<Vec<Stop>, Mistake> {
    let (mut line, mut counted_to) = (1, 0);
    let read = |table: Spanned<StopTable>| {
        let span = table.span();
        line += line_at(&text[counted_to..], span.start - counted_to) - 1;
        counted_to = span.start;
        table.into_inner().read(line, span)
    };
    tables.into_iter().map(read).collect()
}

impl TourTable {
    fn subject(&self, folder: &Path) -> Result<Subject, Mistake> {
        if let Some(follow) = self.follow.as_ref().filter(|_| self.build.is_none()) {
            return Err(wrong(follow, "`follow` needs `build`"));
        }
        match (&self.module, &self.sample, &self.trace, &self.build) {
            (Some(module), None, None, None) => {
                if Language::of(module.get_ref().as_ref()).is_some() {
                    let message = "a tour runs no compiler: name the source's IR, or a trace of it";
                    return Err(wrong(module, message));
                }
                Ok(Subject::Module(file_in(folder, module)?, self.over(Options::default())))
            }
            (None, Some(name), None, None) => {
                let sample = Sample::find(name.get_ref()).ok_or_else(|| {
                    let names: Vec<_> = Sample::all().map(|sample| sample.name).collect();
                    let near = did_you_mean(name.get_ref(), &names);
                    wrong(name, format!("there is no sample `{}`{near}", name.get_ref()))
                })?;
                Ok(Subject::Sample(sample, self.over(sample.options(&Options::default()))))
            }
            (None, None, Some(trace), None) => {
                self.refuse_options()?;
                Ok(Subject::Trace(file_in(folder, trace)?))
            }
            (None, None, None, Some(build)) => {
                self.refuse_options()?;
                let follow = self.follow.clone().map(Spanned::into_inner).unwrap_or_default();
                Ok(Subject::Build(folder.join(build.get_ref()), follow))
            }
            (module, sample, trace, build) => Err(Mistake::new(
                last_span([module, sample, trace, build].map(span_of)).unwrap_or(0..0),
                "a tour names exactly one of `module`, `sample`, `trace` and `build`",
            )),
        }
    }

    fn refuse_options(&self) -> Result<(), Mistake> {
        let texts = [&self.passes, &self.triple, &self.cpu].into_iter().flatten();
        match texts.map(Spanned::span).chain(span_of(&self.strip_optnone)).next() {
            Some(span) => Err(Mistake::new(span, "this cannot apply to a saved trace")),
            None => Ok(()),
        }
    }

    fn over(&self, base: Options) -> Options {
        let given = |key: &Key| key.clone().map(Spanned::into_inner);
        Options {
            pipeline: given(&self.passes).map_or(base.pipeline, Pipeline::from),
            // Another target would not know a sample's processor.
            cpu: given(&self.cpu).or(base.cpu.filter(|_| self.triple.is_none())),
            triple: given(&self.triple),
            strip_optnone: is_on(&self.strip_optnone),
            is_strict: true,
            is_confined: true,
            ..base
        }
    }
}

/// A pipe or a device is refused, since reading one may never end.
fn file_in(folder: &Path, name: &Spanned<String>) -> Result<PathBuf, Mistake> {
    let path = folder.join(name.get_ref());
    match path.metadata() {
        // Alone, `-` would be standard input.
        Ok(metadata) if metadata.is_file() && path == Path::new("-") => Ok("./-".into()),
        Ok(metadata) if metadata.is_file() => Ok(path),
        Ok(_) => Err(wrong(name, format!("{} is not a file", path.display()))),
        Err(error) => Err(wrong(name, format!("cannot read {}: {error}", path.display()))),
    }
}

fn is_on(key: &Key<bool>) -> bool {
    key.as_ref().is_some_and(|key| *key.get_ref())
}

fn span_of<T>(key: &Key<T>) -> Option<Range<usize>> {
    key.as_ref().map(Spanned::span)
}

fn last_span<const N: usize>(spans: [Option<Range<usize>>; N]) -> Option<Range<usize>> {
    spans.into_iter().flatten().max_by_key(|span| span.start)
}

impl StopTable {
    fn read(self, line: usize, span: Range<usize>) -> Result<Stop, Mistake> {
        let place = self.place(span)?;
        if let Some(key) = self.whole_run.as_ref().filter(|_| self.filter.is_none()) {
            return Err(wrong(key, "`whole-run` needs `where`, to say which run"));
        }
        if let Some(key) =
            self.verdict.as_ref().filter(|_| self.filter.is_none() || is_on(&self.whole_run))
        {
            return Err(wrong(
                key,
                "`verdict` is that of one step: it needs `where`, without `whole-run`",
            ));
        }
        if let Some(key) = self.run.as_ref().filter(|_| self.finding.is_some()) {
            return Err(wrong(key, "a module with a finding is invalid, and cannot be run"));
        }
        if let Some(key) =
            self.run.as_ref().filter(|_| self.at.is_some() && self.function.is_none())
        {
            return Err(wrong(key, "`run` needs `function`, to say what to run"));
        }
        let lines = self.lines()?;
        let pane = self.pane.map(|pane| {
            pane.get_ref().parse::<SlidePane>().map_err(|error| wrong(&pane, error.to_string()))
        });
        Ok(Stop {
            line,
            place,
            is_whole_run: is_on(&self.whole_run),
            function: self.function,
            value: self.value.as_deref().map(with_sigil),
            lines,
            with_source: is_on(&self.source),
            arguments: self.run.map(Spanned::into_inner),
            with_verdict: is_on(&self.verdict),
            pane: pane.transpose()?.unwrap_or_default(),
            title: self.title.unwrap_or_default(),
            note: self.note.unwrap_or_default().trim().to_owned(),
        })
    }

    fn place(&self, span: Range<usize>) -> Result<Place, Mistake> {
        match (&self.at, &self.filter, &self.finding) {
            (Some(end), None, None) => match (&self.nth, end.get_ref()) {
                (Some(nth), _) => Err(wrong(nth, "`nth` needs `where` or `finding`")),
                (None, End::Input) => Ok(Place::Input),
                (None, End::Result) => Ok(Place::Result),
            },
            (None, Some(filter), None) => {
                Filter::parse(filter.get_ref()).map_err(|fault| wrong(filter, fault.message))?;
                Ok(Place::Step(filter.get_ref().clone(), self.nth()?))
            }
            (None, None, Some(code)) => Ok(Place::Finding(code.get_ref().clone(), self.nth()?)),
            (at, filter, finding) => Err(Mistake::new(
                last_span([span_of(at), span_of(filter), span_of(finding)]).unwrap_or(span),
                "a stop has exactly one of `where`, `at` and `finding`",
            )),
        }
    }

    fn lines(&self) -> Result<Vec<Stretch>, Mistake> {
        let Some(lines) = &self.lines else { return Ok(Vec::new()) };
        if self.finding.is_some() {
            return Err(wrong(lines, "a finding chooses its own lines"));
        }
        if self.at.is_some() && self.function.is_none() {
            return Err(wrong(lines, "`lines` needs `function`, to say whose lines"));
        }
        let one = std::slice::from_ref(lines.get_ref());
        let all = lines.get_ref().as_array().map_or(one, Vec::as_slice);
        let stretches = all.iter().map(|it| it.as_str().map(Stretch::from)).collect::<Option<_>>();
        stretches.ok_or_else(|| {
            wrong(lines, "`lines` is a block, a value or \"%a to %b\", or a list of those")
        })
    }

    fn nth(&self) -> Result<Nth, Mistake> {
        let Some(nth) = &self.nth else { return Ok(Nth::FIRST) };
        match nth.get_ref() {
            Value::Integer(number @ 1..) => Ok(Nth::Index(*number as usize - 1)),
            Value::String(word) if word == "last" => Ok(Nth::Last),
            _ => Err(wrong(nth, "`nth` is a number from 1, or \"last\"")),
        }
    }

    fn of(stop: &Stop) -> StopTable {
        let nth = |nth| match nth {
            Nth::Index(0) => None,
            Nth::Index(index) => key(Value::Integer(index as i64 + 1)),
            Nth::Last => key(Value::from("last")),
        };
        let lines: Vec<String> = stop.lines.iter().map(Stretch::to_string).collect();
        let rest = StopTable {
            lines: key(Value::from(lines)).filter(|_| !stop.lines.is_empty()),
            source: key(true).filter(|_| stop.with_source),
            run: stop.arguments.clone().and_then(key),
            verdict: key(true).filter(|_| stop.with_verdict),
            title: unless_empty(&stop.title),
            whole_run: key(true).filter(|_| stop.is_whole_run),
            function: stop.function.clone(),
            value: stop.value.clone(),
            pane: key(stop.pane.to_string()).filter(|_| stop.pane != SlidePane::default()),
            note: unless_empty(&stop.note),
            ..StopTable::default()
        };
        match stop.place.clone() {
            Place::Input => StopTable { at: key(End::Input), ..rest },
            Place::Result => StopTable { at: key(End::Result), ..rest },
            Place::Step(text, which) => StopTable { filter: key(text), nth: nth(which), ..rest },
            Place::Finding(code, which) => {
                StopTable { finding: key(code), nth: nth(which), ..rest }
            }
        }
    }
}

/// The paths in `subject` are written as they are. A stored trace has no name to write.
pub fn print(title: &str, subject: &Subject, stops: &[Stop]) -> Result<String> {
    let named = |path: &Path| key(path.display().to_string());
    let base = TourTable {
        format: FORMAT,
        title: unless_empty(title),
        stop: stops.iter().filter_map(|stop| key(StopTable::of(stop))).collect(),
        ..TourTable::default()
    };
    let with = |options: &Options, table: TourTable| TourTable {
        passes: key(options.pipeline.to_string()),
        triple: options.triple.clone().and_then(key),
        cpu: options.cpu.clone().and_then(key),
        strip_optnone: key(true).filter(|_| options.strip_optnone),
        ..table
    };
    Ok(toml::to_string(&match subject {
        Subject::Module(path, options) => with(options, TourTable { module: named(path), ..base }),
        Subject::Sample(sample, options) => {
            with(options, TourTable { sample: key(sample.name.to_owned()), ..base })
        }
        Subject::Trace(path) => TourTable { trace: named(path), ..base },
        Subject::Build(path, follow) => {
            let follow = key(follow.clone()).filter(|_| !follow.is_empty());
            TourTable { build: named(path), follow, ..base }
        }
        Subject::Stored(_) => base,
    })?)
}

fn key<T>(value: T) -> Key<T> {
    Some(Spanned::new(0..0, value))
}

fn unless_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

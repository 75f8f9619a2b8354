//! No source files import each other in a circle. An import counts against the file that defines what it names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::support::repository;

/// The segments of a path. That of a module starts at the crate's root.
type Segments = Vec<String>;

#[derive(Default)]
struct Source {
    /// What each `use` calls its path.
    aliases: BTreeMap<String, Segments>,
    /// The paths that the file needs itself. One that it only exports again is not among them.
    needs: Vec<Segments>,
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// Names, `::` and single marks, without comments and literals.
fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let past = |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
        let (length, is_code) = if rest.starts_with("//") {
            (past(2, "\n"), false)
        } else if rest.starts_with("r#\"") {
            (past(3, "\"#"), false)
        } else if rest.starts_with("r\"") {
            (past(2, "\""), false)
        } else if rest.starts_with("'\\") {
            (past(3, "'"), false)
        } else if rest.starts_with("'\"'") {
            (3, false)
        } else if first == '"' {
            (string_length(rest), false)
        } else if rest.starts_with("::") {
            (2, true)
        } else if is_name(rest) {
            (rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()), true)
        } else {
            (first.len_utf8(), true)
        };
        if is_code {
            tokens.push(&rest[..length]);
        }
        rest = rest[length..].trim_start();
    }
    tokens
}

fn string_length(text: &str) -> usize {
    let mut end = 1;
    while text.as_bytes()[end] != b'"' {
        end += if text.as_bytes()[end] == b'\\' { 2 } else { 1 };
    }
    end + 1
}

/// Each name that a `use` brings in, with its path. `tree` lies between the `use` and the `;`.
fn imports(tree: &[&str]) -> Vec<(String, Segments)> {
    let (mut found, mut path, mut braces) = (Vec::new(), Segments::new(), Vec::new());
    let mut tokens = tree.iter().copied().chain([","]);
    let mut name = None;
    while let Some(token) = tokens.next() {
        match token {
            "::" => {}
            "{" => {
                braces.push(path.len());
                name = None;
            }
            "," | "}" => {
                if let Some(name) = name.take() {
                    found.push((name, path.clone()));
                }
                if token == "}" {
                    braces.pop();
                }
                path.truncate(braces.last().copied().unwrap_or(0));
            }
            "as" => name = tokens.next().map(str::to_owned),
            "self" if !path.is_empty() => name = path.last().cloned(),
            segment => {
                path.push(segment.to_owned());
                name = Some(segment.to_owned());
            }
        }
    }
    found
}

impl Source {
    fn parse(text: &str) -> Self {
        let (all, mut source) = (tokens(text), Self::default());
        let mut rest = all.as_slice();
        let mut is_exported = false;
        loop {
            let was_exported = std::mem::take(&mut is_exported);
            let until = |end: &str| rest.iter().position(|token| *token == end).unwrap();
            let taken = match rest {
                // A file's own tests come last, and may use what they like.
                [] | ["#", "[", "cfg", "(", "test", ")", "]", "mod", _, "{", ..] => return source,
                ["pub", after @ ..] => {
                    is_exported = true;
                    if after[0] == "(" { until(")") + 1 } else { 1 }
                }
                ["use", next, ..] if *next != "<" => {
                    for (name, path) in imports(&rest[1..until(";")]) {
                        if !was_exported {
                            source.needs.push(path.clone());
                        }
                        source.aliases.insert(name, path);
                    }
                    until(";")
                }
                ["mod" | "fn" | ".", name, ..] if is_name(name) => 2,
                [name, ..] if is_name(name) => {
                    let more = rest[1..].chunks_exact(2).take_while(|pair| pair[0] == "::" && is_name(pair[1]));
                    let path = Vec::from_iter([*name].into_iter().chain(more.map(|pair| pair[1])).map(str::to_owned));
                    let taken = 2 * path.len() - 1;
                    // A lone name in lower case is a variable, unless it is called.
                    if path.len() > 1 || name.starts_with(char::is_uppercase) || rest.get(1) == Some(&"(") {
                        source.needs.push(path);
                    }
                    taken
                }
                _ => 1,
            };
            rest = &rest[taken..];
        }
    }
}

struct Crate(BTreeMap<Segments, Source>);

impl Crate {
    /// From each file's path under `src`, and its text.
    fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let module = |file: &str| {
            let segments = file.trim_end_matches(".rs").split(['/', '\\']);
            Vec::from_iter(segments.filter(|segment| !["mod", "lib"].contains(segment)).map(str::to_owned))
        };
        Self(files.into_iter().map(|(file, text)| (module(file), Source::parse(text))).collect())
    }

    /// The module that defines what `path` names in `module`; `module` itself for anything from outside the crate.
    fn home(&self, module: &[String], path: &[String]) -> Segments {
        let Some((first, rest)) = path.split_first() else { return module.to_vec() };
        let child = [module, std::slice::from_ref(first)].concat();
        match first.as_str() {
            "crate" => self.home(&[], rest),
            "super" => self.home(&module[..module.len() - 1], rest),
            "self" => self.home(module, rest),
            _ if self.0.contains_key(&child) => self.home(&child, rest),
            _ => match self.0[module].aliases.get(first) {
                Some(alias) if alias[0] != *first => self.home(module, &[alias, rest].concat()),
                _ => module.to_vec(),
            },
        }
    }

    /// Each set of modules that can all reach each other, as their names.
    fn circles(&self) -> BTreeSet<String> {
        let mut imported: BTreeMap<&Segments, BTreeSet<Segments>> = BTreeMap::new();
        for (module, source) in &self.0 {
            let homes = source.needs.iter().map(|path| self.home(module, path));
            imported.insert(module, homes.filter(|home| home != module).collect());
        }
        let mut reached: BTreeMap<&Segments, BTreeSet<&Segments>> = BTreeMap::new();
        for module in self.0.keys() {
            let (seen, mut next) = (reached.entry(module).or_default(), Vec::from_iter(&imported[module]));
            while let Some(other) = next.pop() {
                if seen.insert(other) {
                    next.extend(&imported[other]);
                }
            }
        }
        let circle_of = |module: &Segments| {
            let members = reached[module].iter().filter(|other| reached[**other].contains(module));
            Vec::from_iter(members.map(|member| member.join("/"))).join(" ")
        };
        self.0.keys().map(circle_of).filter(|circle| !circle.is_empty()).collect()
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let root = repository("src");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let name = entry.path().strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        if name.ends_with(".rs") && name != "main.rs" {
            files.push((name, fs::read_to_string(entry.path()).unwrap()));
        }
    }
    let circles = Crate::of(files.iter().map(|(name, text)| (name.as_str(), text.as_str()))).circles();
    assert!(circles.is_empty(), "these files import each other:\n{}", Vec::from_iter(circles).join("\n"));
}

#[test]
fn a_circle_is_found_through_re_exports_and_only_in_code() {
    let circles = |parent: &str, second: &str| {
        let files = [
            ("lib.rs", "mod a;"),
            ("a/mod.rs", &format!("mod first; mod second; pub(crate) use self::{{first::One, second::Two}}; {parent}")),
            ("a/first.rs", "use super::{Two as Other}; pub(in crate::a) struct One(Other);"),
            ("a/second.rs", second),
        ];
        Vec::from_iter(Crate::of(files).circles())
    };
    assert_eq!(circles("", "use crate::a::One; pub struct Two(Box<One>);"), ["a/first a/second"]);
    assert_eq!(circles("", "fn two() { super::first::One::new(); }"), ["a/first a/second"]);
    assert_eq!(circles("struct Shared(Two);", "use super::Shared;"), ["a a/second"]);
    assert_eq!(circles("struct Whole;", "use super::Whole;"), [""; 0]);
    let harmless =
        "// super::One\nconst TEXT: &str = \"\\\" super::One\"; #[cfg(test)] mod tests { use super::super::One; }";
    assert_eq!(circles("", harmless), [""; 0]);
}

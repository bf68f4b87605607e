//! What a compiler reads besides the source and the options that we give it.

use std::env;
use std::hash::{BuildHasher, RandomState};

/// The directives of C's preprocessor, and the assembler's, that read a file.
const DIRECTIVES: [&str; 5] = ["include", "include_next", "import", "embed", "incbin"];
/// What can stand just before a directive's name: `#` in its three spellings, the end of a comment
/// that follows it, or the assembler's dot.
const INTRODUCERS: [&str; 5] = ["#", "%:", "??=", "*/", "."];
/// The beginnings of the built-in macros that look for a file or read the clock.
const MACROS: [&str; 4] = ["__has_include", "__has_embed", "__DATE__", "__TIME"];

/// Whether the same text may compile to another program tomorrow, so that no cache may hold it.
/// It errs towards yes: a directive in a comment counts too.
pub fn has_outside_inputs(source: &str) -> bool {
    let text = spliced(source);
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let is_directive = |(start, name): (usize, &str)| {
        let before = text[..start].trim_end();
        !text[start + name.len()..].starts_with(is_in_name)
            && INTRODUCERS.iter().any(|introducer| before.ends_with(introducer))
    };
    MACROS.iter().any(|name| text.contains(name))
        || DIRECTIVES.iter().any(|name| text.match_indices(name).any(is_directive))
}

/// The source with each line that ends in a backslash joined to the next.
fn spliced(source: &str) -> String {
    let source = source.replace("??/", "\\");
    let mut pieces = source.split('\\');
    let first = pieces.next().unwrap_or_default();
    pieces.fold(first.to_owned(), |text, piece| text + piece.trim_start())
}

/// The source under a new comment. That keeps a driver whose own cache is keyed on the text from
/// returning an old program, and leaves one that is keyed on the preprocessed text its hits.
pub(super) fn made_unique(source: &str) -> String {
    format!("{source}\n// {:016x}\n", RandomState::new().hash_one(()))
}

/// The environment variables with which drivers add to every build's options, such as
/// `POCL_EXTRA_BUILD_FLAGS` and `AMD_OCL_BUILD_OPTIONS_APPEND`, and their values.
pub(super) fn ambient_options() -> String {
    let mut lines: Vec<_> = env::vars_os()
        .filter(|(name, _)| {
            let name = name.to_string_lossy();
            name.contains("_BUILD_FLAGS") || name.contains("_BUILD_OPTIONS")
        })
        .map(|(name, value)| format!("{name:?}={value:?}\n"))
        .collect();
    lines.sort();
    lines.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_outside_input_is_found() {
        for source in [
            "#include \"gain.h\"",
            "int a;\r\n  #  include<gain.h>",
            "#define FILE \"gain.h\"\n#include FILE",
            "# /* why\n */ include \"gain.h\"",
            "#inc\\\nlude \"gain.h\"",
            "#\\ \r\ninclude \"gain.h\"",
            "%:include \"gain.h\"",
            "??=inc??/\nlude \"gain.h\"",
            "#include_next <gain.h>",
            "#import \"gain.h\"",
            "constant char gains[] = {\n#embed \"gains\"\n};",
            "#if __has_include(\"gain.h\")",
            "int seed = __TIME__[7];",
            "__asm__(\".incbin \\\"gains\\\"\");",
        ] {
            assert!(has_outside_inputs(source), "{source}");
        }
    }

    #[test]
    fn ordinary_words_are_not() {
        for source in ["", "#define included 1", "// We include the gain.\nint import, embed;"] {
            assert!(!has_outside_inputs(source), "{source}");
        }
    }
}

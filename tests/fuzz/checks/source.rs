//! Any source is rewritten, passed on, or refused with an error that gives a line.

#[path = "../../../crates/frontend/tests/support/mod.rs"]
mod support;

use std::path::Path;
use std::sync::LazyLock;

use acc_frontend::{Cores, Form, Glance, Language, Options, Outcome, rewrite, standard_fortran};
use arbitrary::{Result, Unstructured};

use self::support::Input;

static INPUTS: LazyLock<Vec<Input>> = LazyLock::new(|| {
    // The fuzzer's package and the front end's both compile this file.
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .map(|root| root.join("crates/frontend/tests/files"));
    support::inputs(&folders.find(|folder| folder.is_dir()).unwrap())
});

/// What no small change to the inputs would come upon, with `|` between.
const PHRASES: &str = "\n!$acc loop seq\n|\n!$omp parallel\n|\n!$acc end data\n|\n!$acc atomic\n|&\n&|\n10 continue\n\
    |\ngo to 10\n|\nblock\n|\nend\n|\ncontains\n|\nallocate (a(n))\n|\n!@acc |[z'f', (/ 1 /)]|, intent(in) ::\
    | local(i) reduce(+:n)|\n#pragma acc loop collapse(2)\n|\n#pragma acc declare create(n)\n\
    |\n#pragma acc routine seq\n|\n#pragma omp parallel\n|goto end;|break;|switch (n) { case 1:|[&]() {|\n# 7 \"other\" 1 3\n\
    | device_type(nvidia) | async(n) | if(n) | 9223372036854775807 | -1 | 0 |'|\"|(|)|{|}|%|->|\r|\t|\u{e9}";

/// `text` with words or lines dropped, repeated or made up.
fn damage(mut text: String, input: &mut Unstructured<'_>) -> Result<String> {
    let phrases: Vec<_> = PHRASES.split('|').collect();
    for _ in 0..input.int_in_range(0..=4)? {
        let separators =
            *input.choose(&[&['\n'][..], &[' ', ',', ';', '\n', '(', ')', '[', ']']])?;
        let mut pieces: Vec<_> = text.split_inclusive(separators).collect();
        let new = match input.int_in_range(0..=4)? {
            0 => "",
            1 => input.arbitrary()?,
            2 => *input.choose(&phrases)?,
            _ => *input.choose(&pieces)?,
        };
        let place = input.choose_index(pieces.len())?;
        let replaced = usize::from(input.arbitrary::<bool>()?);
        pieces.splice(place..place + replaced, [new]);
        text = pieces.concat();
    }
    Ok(text)
}

/// Says whether the source was rewritten.
pub fn check(bytes: &[u8]) -> Result<bool> {
    let input = &mut Unstructured::new(bytes);
    let Input {
        name,
        text,
        options,
    } = input.choose(&INPUTS)?;
    let fixed = Form::Fixed {
        last_column: Some(72),
    };
    let options = Options {
        form: if input.ratio(1, 8)? {
            fixed
        } else {
            Form::Free
        },
        has_openmp: input.arbitrary()?,
        has_managed_memory: input.arbitrary()?,
        cores: *input.choose(&[None, None, Some(Cores::Alone), Some(Cores::BesideGpu)])?,
        runs_concurrent: input.arbitrary()?,
        ..options.clone()
    };
    let mut text = damage(text.clone(), input)?.into_bytes();
    if options.language == Language::Fortran {
        text = standard_fortran(&text, &options).unwrap_or(text);
        Glance::at(&text, &options).for_symbols(&text, &options);
    }
    let done = rewrite(&text, &options);
    let has_error = String::from_utf8_lossy(&done.diagnostics).contains(": error: ");
    assert_eq!(
        has_error,
        done.outcome == Outcome::Refused,
        "{name}: {done:?}"
    );
    Ok(matches!(done.outcome, Outcome::Rewritten(_)))
}

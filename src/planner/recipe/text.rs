//! A recipe as one line of text, such as this for 238 = 17 * 14 points on a GPU:
//!
//!     axis factors=17x14 methods=rader/radix joined; kernel group=128 resident=4; pass tile=1904 radices=16/16/14 legs=16 items=128
//!
//! Semicolons part the clauses. Each begins with its subject, and leaves out what is the default.
//!
//! | Subject | Words |
//! |---|---|
//! | `axis` | `factors=`; `methods=`, each `radix`, `rader` or the length of Bluestein's convolution; `joined`; `by=johnson-burrus` or `by=bluestein`; `shared` |
//! | `data` | `late`, `padded`, `sliced=` |
//! | `kernel` | `group=` and `resident=` on a GPU, `lanes=` on a CPU |
//! | `pass` | `tile=`, `radices=`, `legs=`, `last-opens`, `reorder-load`, `reorder-store`; on a GPU also `items=`, `copy-load`, `copy-store`, `in-turn` |

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use super::{
    Arrangement, GpuPassRecipe, KernelRecipe, Occupancy, PassRecipe, Pitch, Recipe, Staging,
};
use crate::error::Error;
use crate::planner::factoring::{Algorithm, Factoring, Method, Sorting};
use crate::schedule::{Ends, Parts};

fn product_text(factors: &[u64]) -> String {
    factors.iter().map(u64::to_string).collect::<Vec<_>>().join("x")
}

fn flags(words: &[(bool, &str)]) -> String {
    words.iter().filter(|(set, _)| *set).map(|(_, word)| format!(" {word}")).collect()
}

fn axis_text(factoring: &Factoring) -> String {
    let algorithm = match factoring.algorithm {
        Algorithm::CooleyTukey { joined } => flags(&[(joined, "joined")]),
        Algorithm::JohnsonBurrus => " by=johnson-burrus".into(),
        Algorithm::Bluestein => " by=bluestein".into(),
    };
    let shared = flags(&[(factoring.shares_pass, "shared")]);
    let method = |method: &Method| match method {
        Method::Butterflies => "radix".into(),
        Method::Rader => "rader".into(),
        Method::Bluestein(length) => length.to_string(),
    };
    let methods: Vec<String> = factoring.methods.iter().map(method).collect();
    let methods =
        flags(&[(!factoring.has_only_butterflies(), &format!("methods={}", methods.join("/")))]);
    format!("axis factors={}{methods}{algorithm}{shared}", product_text(&factoring.factors))
}

fn pass_text(PassRecipe { reordered, tile_points, staging }: &PassRecipe) -> String {
    let radices: Vec<String> = staging.radices.iter().map(|dft| product_text(dft)).collect();
    let flags = flags(&[
        (staging.last_dft_opens, "last-opens"),
        (reordered.load, "reorder-load"),
        (reordered.store, "reorder-store"),
    ]);
    let (radices, legs) = (radices.join("/"), staging.most_legs);
    format!("pass tile={tile_points} radices={radices} legs={legs}{flags}")
}

impl Display for KernelRecipe {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu { lanes, pass } => write!(f, "kernel lanes={lanes}; {}", pass_text(pass)),
            Self::Gpu { occupancy: Occupancy { group_size, resident }, passes } => {
                write!(f, "kernel group={group_size} resident={resident}")?;
                passes.iter().try_for_each(|GpuPassRecipe { pass, copies, items, parts }| {
                    let flags = flags(&[
                        (copies.load, "copy-load"),
                        (copies.store, "copy-store"),
                        (*parts == Parts::InTurn, "in-turn"),
                    ]);
                    write!(f, "; {} items={items}{flags}", pass_text(pass))
                })
            }
        }
    }
}

impl Display for Recipe {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let data = flags(&[
            (self.arrangement.sorting == Sorting::Late, "late"),
            (self.arrangement.pitch == Pitch::Padded, "padded"),
            (self.sliced_axis > 0, &format!("sliced={}", self.sliced_axis)),
        ]);
        let data = (!data.is_empty()).then(|| format!("data{data}"));
        let axes = self.factorings.iter().map(axis_text);
        let clauses = axes.chain(data).chain(self.kernels.iter().map(KernelRecipe::to_string));
        f.write_str(&clauses.collect::<Vec<_>>().join("; "))
    }
}

/// The words of a clause that have not been understood yet.
struct Clause<'a>(Vec<&'a str>);

/// Small enough that no product of a few can overflow.
fn number(text: &str) -> Option<u64> {
    text.parse().ok().filter(|n| (1..1 << 43).contains(n))
}

fn product(text: &str) -> Option<Vec<u64>> {
    text.split('x').map(number).collect()
}

fn method(text: &str) -> Option<Method> {
    match text {
        "radix" => Some(Method::Butterflies),
        "rader" => Some(Method::Rader),
        length => number(length).map(Method::Bluestein),
    }
}

impl<'a> Clause<'a> {
    fn flag(&mut self, name: &str) -> bool {
        self.0.iter().position(|&word| word == name).map(|at| self.0.remove(at)).is_some()
    }

    fn value(&mut self, name: &str) -> Option<&'a str> {
        let value = |word: &'a str| word.strip_prefix(name)?.strip_prefix('=');
        let at = self.0.iter().position(|word| value(word).is_some())?;
        value(self.0.remove(at))
    }

    fn number(&mut self, name: &str) -> Option<u64> {
        number(self.value(name)?)
    }

    fn factoring(&mut self) -> Option<Factoring> {
        let algorithm = match self.value("by") {
            Some("johnson-burrus") => Algorithm::JohnsonBurrus,
            Some("bluestein") => Algorithm::Bluestein,
            Some(_) => return None,
            None => Algorithm::CooleyTukey { joined: self.flag("joined") },
        };
        let mut factoring = Factoring::new(algorithm, product(self.value("factors")?)?);
        if let Some(methods) = self.value("methods") {
            factoring.methods = methods.split('/').map(method).collect::<Option<_>>()?;
        }
        Some(Factoring { shares_pass: self.flag("shared"), ..factoring })
    }

    fn pass(&mut self) -> Option<PassRecipe> {
        let staging = Staging {
            radices: self
                .value("radices")?
                .split_terminator('/')
                .map(product)
                .collect::<Option<_>>()?,
            most_legs: self.number("legs")?,
            last_dft_opens: self.flag("last-opens"),
        };
        let reordered = Ends { load: self.flag("reorder-load"), store: self.flag("reorder-store") };
        Some(PassRecipe { reordered, tile_points: self.number("tile")?, staging: staging.into() })
    }

    fn gpu_pass(&mut self) -> Option<GpuPassRecipe> {
        Some(GpuPassRecipe {
            pass: self.pass()?,
            copies: Ends { load: self.flag("copy-load"), store: self.flag("copy-store") },
            items: self.number("items")?,
            parts: if self.flag("in-turn") { Parts::InTurn } else { Parts::Together },
        })
    }
}

/// The clauses that are left, the next one last.
struct Clauses<'a>(Vec<Clause<'a>>);

impl Clauses<'_> {
    /// Reads each of the next clauses that have this subject.
    fn each<T>(
        &mut self,
        subject: &str,
        mut read: impl FnMut(&mut Clause, &mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut found = Vec::new();
        while let Some(mut clause) = self.0.pop_if(|clause| clause.0.first() == Some(&subject)) {
            clause.0.remove(0);
            found.push(read(&mut clause, self).filter(|_| clause.0.is_empty())?);
        }
        Some(found)
    }

    fn kernel(&mut self, clause: &mut Clause) -> Option<KernelRecipe> {
        if let Some(lanes) = clause.value("lanes") {
            let [pass] = self.each("pass", |clause, _| clause.pass())?.try_into().ok()?;
            return Some(KernelRecipe::Cpu { lanes: number(lanes)?, pass });
        }
        let occupancy =
            Occupancy { group_size: clause.number("group")?, resident: clause.number("resident")? };
        let passes = self.each("pass", |clause, _| clause.gpu_pass())?;
        (!passes.is_empty()).then_some(KernelRecipe::Gpu { occupancy, passes })
    }

    fn recipe(&mut self) -> Option<Recipe> {
        let factorings = self.each("axis", |clause, _| clause.factoring())?;
        let mut arrangement = Arrangement { sorting: Sorting::Early, pitch: Pitch::Packed };
        let mut sliced_axis = 0;
        self.each("data", |clause, _| {
            if clause.flag("late") {
                arrangement.sorting = Sorting::Late;
            }
            if clause.flag("padded") {
                arrangement.pitch = Pitch::Padded;
            }
            sliced_axis = clause.value("sliced").map_or(Some(0), |axis| axis.parse().ok())?;
            Some(())
        })?;
        let kernels = self.each("kernel", |clause, rest| rest.kernel(clause))?;
        let whole = self.0.is_empty() && !kernels.is_empty();
        whole.then_some(Recipe { factorings, arrangement, sliced_axis, kernels })
    }
}

impl FromStr for Recipe {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let clauses = text.rsplit(';').map(|clause| Clause(clause.split_whitespace().collect()));
        let recipe = Clauses(clauses.collect()).recipe();
        recipe.ok_or_else(|| Error::bad_value(format!("{text:?} is not a recipe")))
    }
}

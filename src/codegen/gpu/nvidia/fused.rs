//! A kernel of several passes, whose groups take tickets as `schedule::Tickets` lays them out.
//!
//! A group takes one ticket after another, and draws the next while it is still at work. It waits
//! with an acquire load, and reports with a release reduction, on a counter of the tiles that are
//! done in a piece. A barrier extends either to the group's other items, since ordering in PTX's
//! memory model is cumulative.

use super::discard::discard;
use crate::codegen::emit::{Code, Guard, Index, Name};
use crate::codegen::gpu::pass::{self, Moment, item};
use crate::codegen::memory::{Hint, Site, Tile, batch_count};
use crate::codegen::program::{Arg, Grid};
use crate::problem::Precision;
use crate::schedule::{Blocking, Ends, Fusion, GPU_CACHE_LINE_BYTES, GpuLaunch};

/// Counters in a cache line, which the tickets have to themselves.
const IN_CACHE_LINE: u64 = GPU_CACHE_LINE_BYTES / 4;

/// The functions that a fused kernel calls, which the prober also runs.
pub fn helpers(precision: Precision) -> String {
    let scalar = precision.scalar_name();
    let (name, register) = match precision {
        Precision::Single => ("f32", "f"),
        Precision::Double => ("f64", "d"),
    };
    format!(
        "#define CF_SCALAR {scalar}\n#define CF_PAIR {scalar}2\n\
         #define CF_TYPE \"{name}\"\n#define CF_REGISTER \"{register}\"\n{}",
        include_str!("../../../../kernels/fused.cl")
    )
}

/// The counters of one launch. It uses one of two sets, and clears the other for the next.
struct Counters {
    name: Name,
    most_pieces: u64,
    in_set: u64,
}

impl Counters {
    fn new(code: &mut Code, passes: u64, most_pieces: u64) -> Self {
        let in_set = (passes * most_pieces).next_multiple_of(IN_CACHE_LINE);
        Self { name: code.param(Arg::Counters(IN_CACHE_LINE + 2 * in_set)), most_pieces, in_set }
    }

    fn set(&self, ticket: &str) -> String {
        format!("{} + {IN_CACHE_LINE} + ({ticket} >> 31) * {}", self.name, self.in_set)
    }

    /// Of the tiles that are done.
    fn of(&self, pass: usize, piece: &Index) -> String {
        format!("{} + ({})", self.set("cf_ticket"), piece + pass as u64 * self.most_pieces)
    }

    fn draw(&self, code: &mut Code) {
        code.statement(format_args!("cf_drawn = cf_draw({});", self.name));
    }

    fn share(&self, code: &mut Code, end: &Index) {
        code.statement(format_args!(
            "cf_ticket = cf_share({}, &cf_shared, cf_drawn, {end});",
            self.name
        ));
    }
}

pub fn kernel(code: &mut Code, launch: &GpuLaunch, fusion: &Fusion, slice: u64) -> Grid {
    let tickets = &fusion.tickets;
    let Blocking { transforms, parts: pieces_per_block } =
        fusion.blocking(&launch.passes[0].pass.dims);
    let most_pieces = slice.div_ceil(transforms) * pieces_per_block;
    let counters = Counters::new(code, launch.passes.len() as u64, most_pieces);
    let count = batch_count(code);
    let pieces = code.div_rem(&(count + (transforms - 1)), transforms).0 * pieces_per_block;
    let tickets_for = |pieces: Index| (pieces + tickets.extra_laps()) * tickets.lap();
    let end = tickets_for(pieces.clone());

    code.statement("local uint cf_shared;");
    code.statement("uint cf_drawn, cf_ticket;");
    counters.draw(code);
    counters.share(code, &end);
    code.statement(format_args!("cf_clear({}, {});", counters.set("~cf_ticket"), counters.in_set));
    code.block(format_args!("while ((cf_ticket & 0x7fffffff) < (uint)({end}))"), |code| {
        let most = tickets_for(most_pieces.into()).constant;
        let ticket = code.uniform("cf_ticket & 0x7fffffff", 0..=most);
        let (lap, place) = code.div_rem(&ticket, tickets.lap());
        // Reporting waits for the stores, so the last item does it while the first goes on. Even
        // in one warp both make progress, on the devices that get fused kernels.
        let reporter = Guard::default().and(item(code, launch) - (launch.group_size - 1));
        code.statement("global uint *cf_finished = 0;");
        for (number, &tiles) in tickets.tiles.iter().enumerate() {
            let place = &place - tickets.start(number);
            let counted = &lap * tiles + &place - tickets.delays[number];
            let wanted = Guard::default()
                .within(&place, tiles)
                .and(counted.clone())
                .below(&counted, &pieces * tiles);
            let word = if number == 0 { "if" } else { "else if" };
            code.block(format_args!("{word} ({wanted})"), |code| {
                let range = 0..=(most_pieces * tiles) as i64 - 1;
                let counted = code.uniform(&counted.to_string(), range);
                tile(code, launch, fusion, &counters, number, &counted);
            });
        }
        // The first and last laps have tickets for no tile.
        code.block("else", |code| {
            code.statement("barrier(CLK_LOCAL_MEM_FENCE);");
            counters.draw(code);
        });
        counters.share(code, &end);
        code.when(&reporter, |code| code.statement("if (cf_finished) cf_report(cf_finished);"));
    });
    Grid {
        batch_per_block: transforms,
        groups_per_block: pieces_per_block * tickets.lap(),
        extra_groups: tickets.extra_laps() * tickets.lap(),
        most_groups: fusion.groups,
    }
}

/// Tile `counted` of pass `number`, which also draws the group's next ticket.
fn tile(
    code: &mut Code,
    launch: &GpuLaunch,
    fusion: &Fusion,
    counters: &Counters,
    number: usize,
    counted: &Index,
) {
    let (mapped, last, tiles) =
        (&launch.passes[number], launch.passes.len() - 1, &fusion.tickets.tiles);
    let (pass, discards) = (&mapped.pass, number == last && fusion.discards);
    let leader = Guard::default().below(&item(code, launch), 1);
    let wait = |code: &mut Code, pass: usize, piece: Index| {
        code.when(&leader.clone().and(piece.clone()), |code| {
            code.statement(format_args!(
                "cf_await({}, {});",
                counters.of(pass, &piece),
                tiles[pass]
            ));
        });
    };
    let (piece, tile_number) = code.div_rem(counted, tiles[number]);
    let mut site =
        Site::new(Tile::new(code, pass, mapped.alignment, &fusion.cuts, &piece, &tile_number));
    // Only what will be discarded is kept, or it would crowd the cache after the launch.
    let kept = fusion.discards && pass.ends.store.place == launch.passes[last].pass.ends.load.place;
    site.hints = Ends {
        load: (number == 0 || discards).then_some(Hint::Stream),
        store: if number == last { Some(Hint::Stream) } else { kept.then_some(Hint::Keep) },
    };
    if let Some(ring) = fusion.ring {
        let transforms = fusion.blocking(&pass.dims).transforms;
        site.in_scratch = site.tile.moved(&((code.div_rem(&piece, ring).1 - &piece) * transforms));
    }
    pass::pass(code, launch, mapped, site, |code, moment| match (moment, fusion.ring) {
        (Moment::Opening, _) if number > 0 => {
            wait(code, number - 1, piece.clone());
            code.statement("barrier(CLK_GLOBAL_MEM_FENCE);");
        }
        // The first pass may overwrite a piece of the ring only once the last has left it.
        (Moment::Loaded, Some(ring)) if number == 0 => wait(code, last, &piece - ring),
        (Moment::LastStage, _) => counters.draw(code),
        (Moment::Met { frame, item }, _) if discards => discard(code, frame, item, mapped.items),
        _ => {}
    });
    if number < last || fusion.ring.is_some() {
        code.statement(format_args!("cf_finished = {};", counters.of(number, &piece)));
    }
}

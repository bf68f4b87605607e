//! A kernel of several passes, whose groups take tickets as `planner::tickets` lays them out.
//!
//! A group takes one ticket after another, and draws the next while it is still at work. It waits
//! with an acquire load, and reports with a release reduction, on a counter of the tiles that are
//! done in a piece. A barrier extends either to the group's other items, since ordering in PTX's
//! memory model is cumulative.

use super::code::{Code, Name};
use super::frame::Site;
use super::gpu::{self, Moment, item};
use super::index::{Guard, Index};
use super::program::{Arg, Grid};
use super::tile::{Tile, batch_count};
use super::transfer::Hint;
use crate::planner::Launch;
use crate::planner::fusion::Fusion;
use crate::problem::Precision;

/// Counters in a cache line, which the tickets have to themselves.
const LINE: u64 = 32;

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
        include_str!("../../kernels/fused.cl")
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
        let in_set = (passes * most_pieces).next_multiple_of(LINE);
        Self { name: code.param(Arg::Counters(LINE + 2 * in_set)), most_pieces, in_set }
    }

    fn set(&self, ticket: &str) -> String {
        format!("{} + {LINE} + ({ticket} >> 31) * {}", self.name, self.in_set)
    }

    /// Of the tiles that are done.
    fn of(&self, pass: usize, piece: &Index) -> String {
        format!("{} + ({})", self.set("cf_ticket"), piece + pass as u64 * self.most_pieces)
    }

    fn draw(&self, code: &mut Code) {
        code.line(format_args!("cf_drawn = cf_draw({});", self.name));
    }

    fn share(&self, code: &mut Code, end: &Index) {
        code.line(format_args!(
            "cf_ticket = cf_share({}, &cf_shared, cf_drawn, {end});",
            self.name
        ));
    }
}

pub fn kernel(code: &mut Code, launch: &Launch, fusion: &Fusion, slice: u64) -> Grid {
    let tickets = &fusion.tickets;
    let (transforms, pieces_per_block) = fusion.batch_block(&launch.passes[0].dims);
    let most_pieces = slice.div_ceil(transforms) * pieces_per_block;
    let counters = Counters::new(code, launch.passes.len() as u64, most_pieces);
    let count = batch_count(code);
    let pieces = code.div_rem(&(count + (transforms - 1)), transforms).0 * pieces_per_block;
    let tickets_for = |pieces: Index| (pieces + tickets.extra_rounds()) * tickets.round();
    let end = tickets_for(pieces.clone());

    code.line("local uint cf_shared;");
    code.line("uint cf_drawn, cf_ticket;");
    counters.draw(code);
    counters.share(code, &end);
    code.line(format_args!("cf_clear({}, {});", counters.set("~cf_ticket"), counters.in_set));
    code.block(format_args!("while ((cf_ticket & 0x7fffffff) < (uint)({end}))"), |code| {
        let most = tickets_for(most_pieces.into()).constant;
        let ticket = code.integer("cf_ticket & 0x7fffffff", [0, most], true);
        let (round, place) = code.div_rem(&ticket, tickets.round());
        // Reporting waits for the stores, so the last item does it while the first goes on. Even
        // in one warp both make progress, on the devices that get fused kernels.
        let reporter = Guard::default().and(item(code, launch) - (launch.group_size - 1));
        code.line("global uint *cf_finished = 0;");
        for (number, &tiles) in tickets.tiles.iter().enumerate() {
            let place = &place - tickets.start(number);
            let counted = &round * tiles + &place - tickets.delays[number];
            let wanted = Guard::default()
                .within(&place, tiles)
                .and(counted.clone())
                .below(&counted, &pieces * tiles);
            let word = if number == 0 { "if" } else { "else if" };
            code.block(format_args!("{word} ({wanted})"), |code| {
                let range = [0, (most_pieces * tiles) as i64 - 1];
                let counted = code.integer(&counted.to_string(), range, true);
                tile(code, launch, fusion, &counters, number, &counted);
            });
        }
        // The first and last rounds have tickets for no tile.
        code.block("else", |code| {
            code.line("barrier(CLK_LOCAL_MEM_FENCE);");
            counters.draw(code);
        });
        counters.share(code, &end);
        code.when(&reporter, |code| code.line("if (cf_finished) cf_report(cf_finished);"));
    });
    Grid {
        batch_per_block: transforms,
        groups_per_block: pieces_per_block * tickets.round(),
        extra_groups: tickets.extra_rounds() * tickets.round(),
        most_groups: fusion.groups,
    }
}

/// Tile `counted` of pass `number`, which also draws the group's next ticket.
fn tile(
    code: &mut Code,
    launch: &Launch,
    fusion: &Fusion,
    counters: &Counters,
    number: usize,
    counted: &Index,
) {
    let (pass, last, tiles) =
        (&launch.passes[number], launch.passes.len() - 1, &fusion.tickets.tiles);
    let leader = Guard::default().below(&item(code, launch), 1);
    let wait = |code: &mut Code, pass: usize, piece: Index| {
        code.when(&leader.clone().and(piece.clone()), |code| {
            code.line(format_args!("cf_await({}, {});", counters.of(pass, &piece), tiles[pass]));
        });
    };
    let (piece, tile_number) = code.div_rem(counted, tiles[number]);
    let mut site = Site::new(Tile::new(code, pass, &fusion.cuts, &piece, &tile_number));
    site.discards = number == last && fusion.discards;
    // Only what will be discarded is kept, or it would crowd the cache after the launch.
    let kept = fusion.discards && pass.store.place == launch.passes[last].load.place;
    site.hints = [
        (number == 0 || site.discards).then_some(Hint::Stream),
        if number == last { Some(Hint::Stream) } else { kept.then_some(Hint::Keep) },
    ];
    if let Some(ring) = fusion.ring {
        let transforms = fusion.batch_block(&pass.dims).0;
        site.in_scratch = site.tile.moved(&((code.div_rem(&piece, ring).1 - &piece) * transforms));
    }
    gpu::pass(code, launch, pass, site, |code, moment| match (moment, fusion.ring) {
        (Moment::Opening, _) if number > 0 => {
            wait(code, number - 1, piece.clone());
            code.line("barrier(CLK_GLOBAL_MEM_FENCE);");
        }
        // The first pass may overwrite a piece of the ring only once the last has left it.
        (Moment::Loaded, Some(ring)) if number == 0 => wait(code, last, &piece - ring),
        (Moment::LastStage, _) => counters.draw(code),
        _ => {}
    });
    if number < last || fusion.ring.is_some() {
        code.line(format_args!("cf_finished = {};", counters.of(number, &piece)));
    }
}

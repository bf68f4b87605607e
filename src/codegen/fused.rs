//! A kernel of several passes, whose groups take tickets as `planner::tickets` lays them out.
//!
//! A group waits with an acquire load, and reports with a release reduction, on a counter of the
//! tiles that are done in a piece. A barrier extends either to the group's other items, since
//! ordering in PTX's memory model is cumulative.

use super::code::Code;
use super::frame::Site;
use super::gpu::{self, item};
use super::index::{Guard, Index};
use super::program::{Arg, Grid};
use super::tile::{Tile, batch_count};
use crate::planner::Launch;
use crate::planner::fusion::Fusion;
use crate::problem::Precision;

/// Counters in a cache line, which the tickets have to themselves.
const LINE: u64 = 32;

/// The functions that a fused kernel calls, which the prober also runs.
pub fn helpers(precision: Precision) -> String {
    let (scalar, name, register) = match precision {
        Precision::Single => ("float", "f32", "f"),
        Precision::Double => ("double", "f64", "d"),
    };
    format!(
        "#define CF_SCALAR {scalar}\n#define CF_PAIR {scalar}2\n\
         #define CF_TYPE \"{name}\"\n#define CF_REGISTER \"{register}\"\n{}",
        include_str!("../../kernels/fused.cl")
    )
}

pub fn kernel(code: &mut Code, launch: &Launch, fusion: &Fusion, slice: u64) -> Grid {
    let (tickets, last) = (&fusion.tickets, launch.passes.len() - 1);
    let (transforms, pieces_per_block) = fusion.batch_block(&launch.passes[0].dims);
    let most_pieces = slice.div_ceil(transforms) * pieces_per_block;
    let grid = Grid {
        batch_per_block: transforms,
        groups_per_block: pieces_per_block * tickets.round(),
        extra_groups: tickets.extra_rounds() * tickets.round(),
    };

    // A launch uses one set of counters, and clears the other for the next.
    let set = (launch.passes.len() as u64 * most_pieces).next_multiple_of(LINE);
    let counters = code.param(Arg::Counters(LINE + 2 * set));
    code.line("local uint cf_ticket;");
    let drawn = code.define("uint", &format!("cf_take_ticket({counters}, &cf_ticket)"));
    let set_of = |bits: &str| format!("{counters} + {LINE} + ({bits} >> 31) * {set}");
    let own = code.define("global uint *", &set_of(&drawn));
    code.line(format_args!("cf_clear({}, {set});", set_of(&format!("~{drawn}"))));
    let done =
        |pass: usize, piece: &Index| format!("{own} + ({})", piece + pass as u64 * most_pieces);

    let ticket =
        code.integer(&format!("{drawn} & 0x7fffffff"), [0, grid.groups(slice) as i64], true);
    let (round, place) = code.div_rem(&ticket, tickets.round());
    let count = batch_count(code);
    let pieces = code.div_rem(&(count + (transforms - 1)), transforms).0 * pieces_per_block;
    let leader = Guard::default().below(&item(code, launch), 1);
    let wait = |code: &mut Code, pass: usize, piece: Index| {
        code.when(&leader.clone().and(piece.clone()), |code| {
            code.line(format_args!("cf_await({}, {});", done(pass, &piece), tickets.tiles[pass]));
        });
    };

    for (number, pass) in launch.passes.iter().enumerate() {
        let (tiles, place) = (tickets.tiles[number], &place - tickets.start(number));
        let counted = &round * tiles + &place - tickets.delays[number];
        let wanted = Guard::default()
            .within(&place, tiles)
            .and(counted.clone())
            .below(&counted, &pieces * tiles);
        code.when(&wanted, |code| {
            let counted =
                code.integer(&counted.to_string(), [0, (most_pieces * tiles) as i64 - 1], true);
            let (piece, tile_number) = code.div_rem(&counted, tiles);
            let mut site = Site::new(Tile::new(code, pass, &fusion.cuts, &piece, &tile_number));
            site.streams = [number == 0, number == last];
            site.discards = number == last && fusion.discards;
            if let Some(ring) = fusion.ring {
                site.in_scratch =
                    site.tile.moved(&((code.div_rem(&piece, ring).1 - &piece) * transforms));
            }
            if number > 0 {
                wait(code, number - 1, piece.clone());
                code.line("barrier(CLK_GLOBAL_MEM_FENCE);");
            }
            // The first pass may overwrite a piece of the ring only once the last has left it.
            let before = fusion.ring.filter(|_| number == 0).map(|ring| &piece - ring);
            gpu::pass(code, launch, pass, site, |code| {
                before.into_iter().for_each(|piece| wait(code, last, piece))
            });
            if number < last || fusion.ring.is_some() {
                code.line("barrier(CLK_GLOBAL_MEM_FENCE);");
                code.when(&leader, |code| {
                    code.line(format_args!("cf_report({});", done(number, &piece)))
                });
            }
        });
    }
    grid
}

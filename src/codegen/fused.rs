//! A kernel of several passes, whose groups take tickets as `planner::tickets` lays them out.
//!
//! A group waits with an acquire load, and reports with a release reduction, on a counter of the
//! tiles that are done in a piece. A barrier extends either to the group's other items, since
//! ordering in PTX's memory model is cumulative.

use super::code::Code;
use super::frame::Site;
use super::gpu::item;
use super::index::{Guard, Index};
use super::program::{Arg, Grid};
use super::tile::{Tile, batch_count};
use crate::planner::Launch;
use crate::planner::fusion::Fusion;

pub const HELPERS: &str = include_str!("../../kernels/fused.cl");

/// Counters in a cache line, which the tickets have to themselves.
const LINE: u64 = 32;

pub fn kernel(code: &mut Code, launch: &Launch, fusion: &Fusion, slice: u64) -> Grid {
    let (tickets, passes) = (&fusion.tickets, launch.passes.len() as u64);
    let (transforms, pieces_per_block) = fusion.batch_block(&launch.passes[0].dims);
    let most_pieces = slice.div_ceil(transforms) * pieces_per_block;
    let grid = Grid {
        batch_per_block: transforms,
        groups_per_block: pieces_per_block * tickets.round(),
        extra_groups: tickets.extra_rounds() * tickets.round(),
    };

    // A launch uses one set of counters, and clears the other for the next.
    let set = (LINE + passes * most_pieces).next_multiple_of(LINE);
    let (counters, parity) = (code.param(Arg::Counters(2 * set)), code.param(Arg::Parity));
    let own = code.define("global uint *", &format!("{counters} + {parity} * {set}"));
    code.line("local uint cf_ticket;");
    let call =
        format!("cf_take_ticket({own}, &cf_ticket, {counters} + (1 - {parity}) * {set}, {set})");
    let ticket = code.integer(&call, [0, grid.groups(slice) as i64], true);
    let (round, place) = code.div_rem(&ticket, tickets.round());
    let count = batch_count(code);
    let pieces = code.div_rem(&(count + (transforms - 1)), transforms).0 * pieces_per_block;
    let leader = Guard::default().below(&item(code, launch), 1);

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
            let done = |pass: usize, piece: &Index| {
                format!("{own} + ({})", piece * passes + (LINE + pass as u64))
            };
            let last = launch.passes.len() - 1;
            // The first pass may overwrite a piece of the ring only once the last has left it.
            let awaited = match number {
                0 => fusion.ring.map(|ring| (last, &piece - ring)),
                _ => Some((number - 1, piece.clone())),
            };
            if let Some((pass, piece)) = awaited {
                code.when(&leader.clone().and(piece.clone()), |code| {
                    code.line(format_args!(
                        "cf_await({}, {});",
                        done(pass, &piece),
                        tickets.tiles[pass]
                    ));
                });
                code.line("barrier(CLK_GLOBAL_MEM_FENCE);");
            }
            let tile = Tile::new(code, pass, &fusion.cuts, &piece, &tile_number);
            let in_scratch = match fusion.ring {
                Some(ring) => tile.moved(&((code.div_rem(&piece, ring).1 - &piece) * transforms)),
                None => tile.clone(),
            };
            super::pass(code, launch, pass, Site { tile, in_scratch });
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

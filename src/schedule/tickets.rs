//! The order in which the groups of a fused kernel take up their tiles.
//!
//! A ticket names a pass and a tile. Tickets come in *laps*, and a lap holds one piece's worth of
//! tiles of each pass in turn, with earlier passes running ahead. With two passes, two tiles to a
//! piece and a lead of one piece, the tickets name: both tiles of piece 0 in the first pass, two
//! blanks; piece 1 in the first pass, piece 0 in the second; and so on.
//!
//! A tile waits only for lower tickets. Groups that have started hold those, and work through
//! theirs in order, so no order of scheduling can deadlock.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tickets {
    /// Tiles in a piece, for each pass.
    pub tiles: Vec<u64>,
    /// Tiles by which each pass runs behind the first.
    pub delays: Vec<u64>,
}

impl Tickets {
    /// About `slack` other tickets lie between a piece's last tile in one pass and its first in
    /// the next, so that the second seldom has to wait.
    pub fn new(tiles: Vec<u64>, slack: u64) -> Self {
        let lap: u64 = tiles.iter().sum();
        // How far each pass is ahead of the last, in its own tiles.
        let mut leads = vec![0; tiles.len()];
        for pass in (0..tiles.len() - 1).rev() {
            let needed = u64::div_ceil(leads[pass + 1], tiles[pass + 1]) * tiles[pass];
            leads[pass] = needed + slack / lap * tiles[pass] + (slack % lap).min(tiles[pass]);
        }
        let laps = leads[0].div_ceil(tiles[0]);
        let delays = tiles.iter().zip(leads).map(|(tiles, lead)| laps * tiles - lead).collect();
        Self { tiles, delays }
    }

    pub fn lap(&self) -> u64 {
        self.tiles.iter().sum()
    }

    /// Laps that a launch takes beyond one for each piece.
    pub fn extra_laps(&self) -> u64 {
        let last = self.tiles.len() - 1;
        self.delays[last] / self.tiles[last]
    }

    /// Where a pass's tiles start in a lap.
    pub fn start(&self, pass: usize) -> u64 {
        self.tiles[..pass].iter().sum()
    }

    /// The fewest pieces of scratch that can be reused in turn: the first pass may then wait for
    /// the last pass to leave the piece that had its place.
    pub fn least_ring(&self) -> u64 {
        self.extra_laps() + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first and last ticket of each piece in each pass, decoded as a kernel does it.
    fn spans(tickets: &Tickets, pieces: u64) -> Vec<Vec<Vec<u64>>> {
        let mut spans = vec![vec![Vec::new(); pieces as usize]; tickets.tiles.len()];
        for ticket in 0..(pieces + tickets.extra_laps()) * tickets.lap() {
            let (lap, place) = (ticket / tickets.lap(), ticket % tickets.lap());
            let pass =
                (0..tickets.tiles.len()).rfind(|&pass| tickets.start(pass) <= place).unwrap();
            let tile = (lap * tickets.tiles[pass] + place - tickets.start(pass))
                .checked_sub(tickets.delays[pass]);
            if let Some(piece) = tile.map(|tile| tile / tickets.tiles[pass]).filter(|&p| p < pieces)
            {
                spans[pass][piece as usize].push(ticket);
            }
        }
        spans
    }

    #[test]
    fn every_tile_comes_once_and_after_all_that_it_waits_for() {
        let shapes: [&[u64]; 6] =
            [&[1, 1], &[8, 8], &[3, 17], &[16, 5, 16], &[1, 9, 2], &[4, 7, 1, 6, 3]];
        for (tiles, slack) in shapes.iter().flat_map(|t| [0, 1, 2, 7, 20, 33, 300].map(|s| (t, s)))
        {
            let tickets = Tickets::new(tiles.to_vec(), slack);
            let ring = tickets.least_ring() as usize;
            for pieces in [1, 2, ring + 5] {
                let spans = spans(&tickets, pieces as u64);
                let before = |a: &Vec<u64>, b: &Vec<u64>| a.last() < b.first();
                for piece in 0..pieces {
                    for (pass, &count) in tiles.iter().enumerate() {
                        assert_eq!(spans[pass][piece].len() as u64, count, "{tickets:?}");
                        assert!(pass == 0 || before(&spans[pass - 1][piece], &spans[pass][piece]));
                    }
                    let leaver = piece.checked_sub(ring).map(|p| &spans[tiles.len() - 1][p]);
                    assert!(
                        leaver.is_none_or(|leaver| before(leaver, &spans[0][piece])),
                        "{tickets:?}"
                    );
                }
            }
        }
    }
}

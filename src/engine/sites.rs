//! The call sites that have been seen: a header without its clock, such as `I` and `       1 handler.go:275] `.
//!
//! A program logs from a few hundred places, so a header is nearly always known but for its time. Then it is not
//! parsed, and its fields are written as ready-made bytes.

use crate::output::Form;
use crate::parse::header::{self, CLOCK_END, Header, Stamp};
use crate::scan::{self, Block, WIDTH};
use crate::text::is_equal;

const SLOT_BITS: u32 = 10;
/// A longer site is not kept.
const MAX_TEXT: usize = 64;

#[derive(Clone, Debug)]
pub struct Site {
    text: [u8; MAX_TEXT],
    /// Its stamp is that of some earlier line.
    pub header: Header,
    pub form: Form,
}

/// Each site has one slot, and takes it over from any other.
#[derive(Debug)]
pub struct Sites {
    slots: Box<[Option<Box<Site>>; 1 << SLOT_BITS]>,
    scratch: Vec<u8>,
}

impl Default for Sites {
    fn default() -> Self {
        let slots = vec![None; 1 << SLOT_BITS].try_into().expect("it was made with this length");
        Self { slots, scratch: Vec::new() }
    }
}

impl Sites {
    /// The two parts of a line's header. `None` if it has none, or one too odd or too long to keep.
    #[inline(always)]
    pub fn parse(&mut self, line: &[u8]) -> Option<(Stamp, &Site)> {
        let (severity, stamp) = header::clock(line)?;
        let after = &line[CLOCK_END..];
        let near = after.first_chunk::<{ 2 * WIDTH }>().map_or(0, |near| {
            let [first, second] = [0, 1].map(|index| Block::new(&near.as_chunks().0[index]).equals(b']'));
            first | second << WIDTH
        });
        let bracket = if near != 0 { near.trailing_zeros() as usize } else { scan::find(after, b']')? };
        let text = after.get(..bracket + 2).filter(|text| text.len() <= MAX_TEXT)?;
        let slot = &mut self.slots[slot(text)?];
        match slot.as_deref() {
            Some(Site { header, text: known, .. })
                if (header.severity, header.length.into()) == (severity, CLOCK_END + text.len())
                    && is_equal(&known[..text.len()], text) => {}
            _ => learn(line, text, slot, &mut self.scratch)?,
        }
        Some((stamp, slot.as_deref()?))
    }
}

/// By the line number and the end of the file's name.
#[inline(always)]
fn slot(text: &[u8]) -> Option<usize> {
    let end = u128::from_le_bytes(*text.last_chunk()?);
    let mixed = ((end as u64).rotate_left(29) ^ (end >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    Some((mixed >> (64 - SLOT_BITS)) as usize)
}

#[cold]
fn learn(line: &[u8], text: &[u8], slot: &mut Option<Box<Site>>, scratch: &mut Vec<u8>) -> Option<()> {
    let header = Header::parse(line).filter(|header| usize::from(header.length) == CLOCK_END + text.len())?;
    let mut site = Site { text: [0; MAX_TEXT], header, form: Form::of(&header, line, scratch)? };
    site.text[..text.len()].copy_from_slice(text);
    match slot {
        Some(old) => **old = site,
        None => *slot = Some(Box::new(site)),
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn a_known_site_gives_what_parsing_would(
            lines in prop::collection::vec(
                r"[IWE]0511 05:40:0[01]\.00000[12]( |       )[12] (d/|\]|a{20}|a{45})?handler_proxy\.go:1[01]\]( |\n|x)?(m\] )?",
                0..60,
            )
        ) {
            let mut sites = Sites::default();
            for line in lines.iter().map(String::as_bytes) {
                let want = Header::parse(line);
                let got = sites.parse(line).map(|(stamp, site)| Header { stamp, ..site.header });
                let is_kept = |header: &Header| {
                    let text = &line[CLOCK_END..header.length.into()];
                    text.len() <= MAX_TEXT && text.ends_with(b"] ") && !text[..text.len() - 2].contains(&b']')
                };
                prop_assert_eq!(got, want.filter(is_kept));
            }
        }
    }
}

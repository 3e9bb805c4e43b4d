//! A method's profile as bytes.

use jit::past::{Needs, Operand, PastClass, PastClasses, PastFailure, PastProfile, Tag};

use codec::{Reader, Writer};

pub(crate) fn encode(profile: &PastProfile) -> Vec<u8> {
    let mut w = Writer::default();
    let tag = |w: &mut Writer, tag: &Tag| w.array(&tag.0.to_le_bytes());
    w.number(profile.needs.is_some());
    if let Some(needs) = &profile.needs {
        w.list(&needs.loaded, tag);
        w.list(&needs.initialized, tag);
    }
    w.number(profile.calls);
    w.list(&profile.counts, |w, (bci, counts)| {
        w.number(*bci);
        w.list(counts, |w, &count| w.number(count));
    });
    w.list(&profile.classes, |w, &((bci, operand), ref seen)| {
        [bci, operand.0.into(), seen.others, seen.nulls].into_iter().for_each(|number| w.number(number));
        w.list(&seen.classes, |w, (class, count)| {
            tag(w, &class.innermost);
            w.number(class.dimensions);
            w.number(*count);
        });
    });
    w.list(&profile.exceptions, |w, &bci| w.number(bci));
    w.list(&profile.failures, |w, failure| {
        [failure.bci.into(), failure.reason.into(), failure.count].into_iter().for_each(|number| w.number(number));
    });
    w.0
}

/// `bytes` may be empty.
pub(crate) fn has_needs(bytes: &[u8]) -> bool {
    Reader(bytes).flag() == Some(true)
}

pub(crate) fn decode(bytes: &[u8]) -> Option<PastProfile> {
    let mut r = Reader(bytes);
    let tag = |r: &mut Reader| Some(Tag(u32::from_le_bytes(*r.array()?)));
    let class = |r: &mut Reader| Some((PastClass { innermost: tag(r)?, dimensions: r.number()? }, r.number()?));
    Some(PastProfile {
        needs: if r.flag()? { Some(Needs { loaded: r.list(tag)?, initialized: r.list(tag)? }) } else { None },
        calls: r.number()?,
        counts: r.list(|r| Some((r.number()?, r.list(Reader::number)?)))?,
        classes: r.list(|r| {
            let place = (r.number()?, Operand(r.number()?));
            Some((place, PastClasses { others: r.number()?, nulls: r.number()?, classes: r.list(class)? }))
        })?,
        exceptions: r.list(Reader::number)?,
        failures: r.list(|r| Some(PastFailure { bci: r.number()?, reason: r.number()?, count: r.number()? }))?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_comes_back_whole_or_not_at_all() {
        let class = PastClass { innermost: Tag(0xdead_beef), dimensions: 2 };
        let profile = PastProfile {
            calls: 1 << 40,
            counts: vec![(3, vec![0, u32::MAX]), (200, vec![1, 2, 3])],
            classes: vec![((7, Operand(1)), PastClasses { classes: vec![(class, 900)], others: 5, nulls: 6 })],
            exceptions: vec![7, 300],
            failures: vec![PastFailure { bci: 65535, reason: 4, count: 2 }],
            needs: Some(Needs { loaded: vec![Tag(9)], initialized: vec![Tag(10), Tag(u32::MAX)] }),
        };
        let bytes = encode(&profile);
        assert!(has_needs(&bytes) && !has_needs(&encode(&PastProfile::default())));
        assert_eq!(decode(&bytes), Some(profile));
        assert!((0..bytes.len()).all(|length| decode(&bytes[..length]).is_none()));
    }
}

//! Joins the topics of a table into one array at compile time, so that each topic can have a file of its own.

/// How many rows the topics have in all.
pub const fn length<T>(topics: &[&[T]]) -> usize {
    match topics {
        [] => 0,
        [first, rest @ ..] => first.len() + length(rest),
    }
}

/// The `N` rows of `topics`, in order.
pub const fn concat<T: Copy, const N: usize>(mut topics: &[&[T]]) -> [T; N] {
    let mut all = [topics[0][0]; N];
    let mut free: &mut [T] = &mut all;
    while let [topic, rest @ ..] = topics {
        let (place, after) = free.split_at_mut(topic.len());
        place.copy_from_slice(topic);
        free = after;
        topics = rest;
    }
    all
}

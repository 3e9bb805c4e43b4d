//! AES with the library's round keys: single blocks, runs of them, counter mode, which GCM uses too, and cipher block chaining.

use crate::cpu::rounds::{self, Block, round_key, xor};
use crate::stream::{BlockRuns, Stream};
use crate::vector::{load, store};
use crate::{Answer, Bytes, DONE, Ints, answer};

/// Independent blocks that go through the rounds together, to hide the instructions' latency.
const WIDTH: usize = 8;

struct Schedule {
    keys: [Block; 15],
    rounds: usize,
}

impl Schedule {
    #[inline]
    #[target_feature(enable = "aes")]
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
    fn new(words: Ints) -> Option<Self> {
        let given = words.all()?.as_chunks().0;
        if !(11..=15).contains(&given.len()) {
            return None;
        }
        let mut keys = [load(&[0u128], 0); 15];
        keys.iter_mut().zip(given).for_each(|(key, words)| *key = round_key(words));
        Some(Self { keys, rounds: given.len() - 1 })
    }

    #[inline]
    #[target_feature(enable = "aes")]
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
    fn encrypt<const N: usize>(&self, blocks: [Block; N]) -> [Block; N] {
        rounds::run::<false, N>(blocks, self.keys[0], self.keys[1..self.rounds].iter().copied(), self.keys[self.rounds])
    }

    /// The library's decryption keys start with the one for the last round.
    #[inline]
    #[target_feature(enable = "aes")]
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
    fn decrypt<const N: usize>(&self, blocks: [Block; N]) -> [Block; N] {
        rounds::run::<true, N>(blocks, self.keys[1], self.keys[2..=self.rounds].iter().copied(), self.keys[0])
    }
}

#[target_feature(enable = "aes")]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn one_block<const DECRYPTS: bool>(
    keys: Ints,
    input: Bytes,
    from: i32,
    output: Bytes,
    to: i32,
) -> Answer {
    let (first, middle, last) = match keys.all()?.as_chunks().0 {
        [last, first, middle @ ..] if DECRYPTS => (first, middle, last),
        [first, middle @ .., last] => (first, middle, last),
        _ => return None,
    };
    let (block, middle) = (load(input.part(from, 16)?, 0), middle.iter().map(|key| round_key(key)));
    store(
        output.part_mut(to, 16)?,
        0,
        rounds::run::<DECRYPTS, 1>([block], round_key(first), middle, round_key(last))[0],
    );
    DONE
}

/// The mode that the library calls ECB.
#[target_feature(enable = "aes")]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn each_block<R: BlockRuns<Block>, const DECRYPTS: bool>(
    keys: Ints,
    input: Bytes,
    from: i32,
    count: i32,
    output: Bytes,
    to: i32,
) -> Answer {
    let (schedule, mut stream) = (Schedule::new(keys)?, Stream::new(input, from, count, output, to)?);
    match schedule.keys[..=schedule.rounds] {
        [last, first, ref middle @ ..] if DECRYPTS => R::each::<true>(first, middle, last, &mut stream),
        [first, ref middle @ .., last] => R::each::<false>(first, middle, last, &mut stream),
        _ => {}
    }
    while stream
        .step(|blocks: [Block; WIDTH]| if DECRYPTS { schedule.decrypt(blocks) } else { schedule.encrypt(blocks) })
    {}
    while stream.step(|block: [Block; 1]| if DECRYPTS { schedule.decrypt(block) } else { schedule.encrypt(block) }) {}
    answer(count)
}

/// Answers how many bytes of `pad`, the last block of the key stream, are used up afterwards.
#[allow(clippy::too_many_arguments)]
#[target_feature(enable = "aes")]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn counter_mode<R: BlockRuns<Block>>(
    keys: Ints,
    input: Bytes,
    from: i32,
    count: i32,
    output: Bytes,
    to: i32,
    counter: Bytes,
    pad: Bytes,
    used: i32,
) -> Answer {
    let (schedule, mut stream) = (Schedule::new(keys)?, Stream::new(input, from, count, output, to)?);
    let (counter, pad) = (counter.part_mut(0, 16)?, pad.part_mut(0, 16)?);
    let mut number = u128::from_be_bytes(*counter.first_chunk()?);
    let next = |number: &mut u128| {
        *number = number.wrapping_add(1);
        load(&number.wrapping_sub(1).to_be_bytes(), 0)
    };
    let mut used = used as usize;
    loop {
        while used < 16 && stream.step(|byte: u8| byte ^ pad[used]) {
            used += 1;
        }
        R::encrypt(&schedule.keys[..=schedule.rounds], &mut number, &mut stream);
        while stream.step(|mut blocks: [Block; WIDTH]| {
            let pads = schedule.encrypt::<WIDTH>(std::array::from_fn(|_| next(&mut number)));
            blocks.iter_mut().zip(pads).for_each(|(block, pad)| *block = xor(*block, pad));
            blocks
        }) {}
        while stream.step(|block| xor(block, schedule.encrypt([next(&mut number)])[0])) {}
        if stream.is_empty() {
            break;
        }
        store(pad, 0, schedule.encrypt([next(&mut number)])[0]);
        used = 0;
    }
    counter.copy_from_slice(&number.to_be_bytes());
    answer(used as i32)
}

#[target_feature(enable = "aes")]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn encrypt_chained(
    keys: Ints,
    input: Bytes,
    from: i32,
    count: i32,
    output: Bytes,
    to: i32,
    chain: Bytes,
) -> Answer {
    let (schedule, mut stream) = (Schedule::new(keys)?, Stream::new(input, from, count, output, to)?);
    let chain = chain.part_mut(0, 16).filter(|_| count % 16 == 0)?;
    let mut previous = load(chain, 0);
    while stream.step(|block| {
        [previous] = schedule.encrypt([xor(block, previous)]);
        previous
    }) {}
    store(chain, 0, previous);
    answer(count)
}

#[target_feature(enable = "aes")]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn decrypt_chained(
    keys: Ints,
    input: Bytes,
    from: i32,
    count: i32,
    output: Bytes,
    to: i32,
    chain: Bytes,
) -> Answer {
    let (schedule, mut stream) = (Schedule::new(keys)?, Stream::new(input, from, count, output, to)?);
    let chain = chain.part_mut(0, 16).filter(|_| count % 16 == 0)?;
    let mut previous = load(chain, 0);
    let mut unchain = |plain, cipher| xor(plain, std::mem::replace(&mut previous, cipher));
    while stream.step(|blocks: [Block; WIDTH]| {
        let plain = schedule.decrypt(blocks);
        std::array::from_fn(|index| unchain(plain[index], blocks[index]))
    }) {}
    while stream.step(|block| unchain(schedule.decrypt([block])[0], block)) {}
    store(chain, 0, previous);
    answer(count)
}

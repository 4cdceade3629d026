//! The choice of instruction set, and the few primitives that the compiler does not find alone.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Level {
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// Plain loops, which compile to NEON on aarch64 and SSE2 on x86-64.
    Portable,
}

/// Proof that this CPU has an instruction set. The kernels are its methods.
#[derive(Clone, Copy, Debug)]
pub struct Isa(Level);

/// The widest instruction set of this CPU, or the narrower one that `FSEL_SIMD` names.
pub fn simd() -> Isa {
    static CHOSEN: LazyLock<Isa> = LazyLock::new(|| {
        let available = Isa::available();
        let wanted = std::env::var("FSEL_SIMD").unwrap_or_default();
        *available.iter().find(|isa| format!("{:?}", isa.0).eq_ignore_ascii_case(&wanted)).unwrap_or(&available[0])
    });
    *CHOSEN
}

#[cfg(target_arch = "x86_64")]
macro_rules! form {
    ($run:ident, $detect:ident, $level:expr, $($feature:tt),+) => {
        $(#[target_feature(enable = $feature)])+
        fn $run<R>(body: impl FnOnce(Isa) -> R) -> R {
            body(Isa($level))
        }

        fn $detect() -> bool {
            $(is_x86_feature_detected!($feature))&&+
        }
    };
}

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
form!(run_avx512, has_avx512, Level::Avx512,
    "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", "avx512vpopcntdq", "bmi1", "bmi2", "lzcnt", "popcnt");
#[cfg(target_arch = "x86_64")]
form!(run_avx2, has_avx2, Level::Avx2, "avx2", "bmi1", "bmi2", "lzcnt", "popcnt");

/// Runs a kernel's body, compiled for the instruction set `$isa`.
///
/// The closure is inlined so that it gets that set's features, and so that the `match` in each primitive folds away.
/// It is `move` because a value behind a reference cannot be loaded ahead of a branch, which stops vectorisation.
macro_rules! vectorised {
    ($isa:expr, |$inner:pat_param| $body:expr) => {
        $isa.run(
            #[inline(always)]
            move |$inner| $body,
        )
    };
}
pub(super) use vectorised;

impl Isa {
    /// Every instruction set that this CPU runs, widest first.
    pub fn available() -> Vec<Self> {
        let levels = [
            #[cfg(target_arch = "x86_64")]
            has_avx512().then_some(Level::Avx512),
            #[cfg(target_arch = "x86_64")]
            has_avx2().then_some(Level::Avx2),
            Some(Level::Portable),
        ];
        levels.into_iter().flatten().map(Self).collect()
    }

    /// The dispatch behind [`vectorised`].
    #[inline(always)]
    pub(super) fn run<R>(self, body: impl FnOnce(Self) -> R) -> R {
        match self.0 {
            // SAFETY: `available` gives out this level only after detecting its features.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { run_avx512(body) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { run_avx2(body) },
            Level::Portable => body(Self(Level::Portable)),
        }
    }

    /// Bit `i` says whether `bytes[i] == wanted`.
    #[inline(always)]
    pub(super) fn equal_bytes(self, bytes: &[u8; 64], wanted: u8) -> u64 {
        match self.0 {
            // SAFETY: the level proves the features, and the load covers exactly the array.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe {
                _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes.as_ptr().cast()), _mm512_set1_epi8(wanted as i8))
            },
            // SAFETY: as above, in two halves.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe {
                let wanted = _mm256_set1_epi8(wanted as i8);
                let low = _mm256_cmpeq_epi8(_mm256_loadu_si256(bytes.as_ptr().cast()), wanted);
                let high = _mm256_cmpeq_epi8(_mm256_loadu_si256(bytes[32..].as_ptr().cast()), wanted);
                u64::from(_mm256_movemask_epi8(low) as u32) | u64::from(_mm256_movemask_epi8(high) as u32) << 32
            },
            Level::Portable => {
                let flags = bytes.map(|byte| u8::from(byte == wanted));
                // The multiplication gathers the low bits of eight bytes into the top byte.
                let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
                flags.as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | gather(eight))
            }
        }
    }

    #[inline(always)]
    pub(super) fn level(self) -> Level {
        self.0
    }

    /// Adds to each total the number of bits that its word shares with `mask`.
    #[inline(always)]
    pub(super) fn add_shared_bits(self, totals: &mut [u64; 8], words: &[u64; 8], mask: u64) {
        match self.0 {
            // SAFETY: the level proves the features, and the loads and the store cover exactly the arrays.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe {
                let shared =
                    _mm512_and_si512(_mm512_loadu_si512(words.as_ptr().cast()), _mm512_set1_epi64(mask as i64));
                let sum = _mm512_add_epi64(_mm512_loadu_si512(totals.as_ptr().cast()), _mm512_popcnt_epi64(shared));
                _mm512_storeu_si512(totals.as_mut_ptr().cast(), sum);
            },
            // SAFETY: as above, in two halves.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe {
                let bits_in =
                    _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
                let (mask, nibble) = (_mm256_set1_epi64x(mask as i64), _mm256_set1_epi8(15));
                for half in [0, 4] {
                    let shared = _mm256_and_si256(_mm256_loadu_si256(words[half..].as_ptr().cast()), mask);
                    let low = _mm256_shuffle_epi8(bits_in, _mm256_and_si256(shared, nibble));
                    let high = _mm256_shuffle_epi8(bits_in, _mm256_and_si256(_mm256_srli_epi16::<4>(shared), nibble));
                    let bits = _mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256());
                    let total = totals[half..].as_mut_ptr().cast();
                    _mm256_storeu_si256(total, _mm256_add_epi64(_mm256_loadu_si256(total), bits));
                }
            },
            Level::Portable => {
                for (total, word) in totals.iter_mut().zip(words) {
                    *total += u64::from((word & mask).count_ones());
                }
            }
        }
    }
}

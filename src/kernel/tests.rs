//! Every kernel under every instruction set that this CPU has, against the naive loop.

use super::dense::Extent;
use super::isa::Isa;
use super::*;
use crate::stats::random::seeded;
use crate::stats::ranges;
use crate::testing::awkward_columns;
use rand::RngExt;

/// Each case under each instruction set.
fn on_every_isa<T: Clone>(cases: &[T]) -> impl Iterator<Item = (Isa, T)> {
    Isa::available().into_iter().flat_map(move |isa| cases.iter().map(move |case| (isa, case.clone())))
}

#[test]
fn joint_counts_equal_counting_row_by_row() {
    let mut random = seeded(2, 0);
    for (isa, sizes) in on_every_isa(&[vec![1, 1], vec![63, 64, 65], vec![700, 3], vec![5; 9]]) {
        let (classes, words) = (ranges(sizes.clone()), ranges(sizes.iter().map(|size| size.div_ceil(64))));
        for (across, down) in [(1, 3), (2, 1), (3, 3), (5, 4), (10, 12)] {
            let mut column = |levels: usize| {
                (0..sizes.iter().sum()).map(|_| random.random_range(0..levels as u8)).collect::<Vec<u8>>()
            };
            let (columns, partner): (Vec<_>, _) = ((0..LANES).map(|_| column(across)).collect(), column(down));
            let own: Vec<Vec<u64>> = columns.iter().map(|codes| isa.planes(codes, across, &classes)).collect();
            let planes: Vec<Lanes> =
                (0..own[0].len()).map(|word| Lanes(std::array::from_fn(|lane| own[lane][word]))).collect();
            let margins = isa.margins(&planes, across, &words.iter().cloned().zip(sizes.clone()).collect::<Vec<_>>());
            let mut partner_margins = vec![0; classes.len() * down];
            for (counts, rows) in partner_margins.chunks_mut(down).zip(&classes) {
                isa.count_codes(&partner[rows.clone()], counts);
            }
            let set =
                PlaneSet { levels: down, planes: &isa.planes(&partner, down, &classes), margins: &partner_margins };
            let mut counts = vec![Lanes::default(); classes.len() * across * down];
            let block = PlaneBlock { levels: across, planes: &planes, margins: &margins };
            isa.joint_counts(&block, &set, &words, &mut counts);

            let mut expected = vec![Lanes::default(); counts.len()];
            for (class, rows) in classes.iter().enumerate() {
                for (row, lane) in rows.clone().flat_map(|row| (0..LANES).map(move |lane| (row, lane))) {
                    expected[(class * down + partner[row] as usize) * across + columns[lane][row] as usize].0[lane] +=
                        1;
                }
            }
            assert_eq!(counts, expected, "{isa:?} {sizes:?} {across} by {down}");
        }
    }
}

#[test]
fn short_decimals_equal_the_standard_parser() {
    let mut random = seeded(3, 0);
    let mut field = || {
        (0..random.random_range(0..10))
            .map(|_| char::from(b"0123456789012345.-.e/: \xC3"[random.random_range(0..23)]))
            .collect::<String>()
    };
    let fields: Vec<String> = (0..20_000).map(|_| field()).collect();
    let mut text = (fields.join(",") + "\n").into_bytes();
    text.extend([0; PADDING]);
    for isa in Isa::available() {
        let (mut bounds, mut lines, mut cells) = (vec![u32::MAX], Vec::new(), vec![Cell::EMPTY; fields.len()]);
        isa.separators(&text, *b",\n", |at| at + 1, &mut bounds, &mut lines);
        assert_eq!(lines, [fields.len() as u32 + 1]);
        isa.short_decimals(&text, &bounds, b'.', &mut cells);
        for ((field, cell), value) in fields.iter().zip(&cells).zip(isa.decimal_values(&cells).0) {
            let digits = field.strip_prefix('-').unwrap_or(field).as_bytes();
            let is_plain = field.len() <= 8 && !field.contains('e') && !matches!(digits, [b'0', b'0'..=b'9', ..]);
            match field.parse::<f64>().ok().filter(|_| is_plain) {
                Some(expected) => assert_eq!(value, expected, "{isa:?} {field}"),
                None => assert_eq!(*cell, if field.is_empty() { Cell::EMPTY } else { Cell::UNREAD }, "{isa:?} {field}"),
            }
        }
    }
}

#[test]
fn column_loops_equal_plain_iterators() {
    for (isa, values) in on_every_isa(&awkward_columns()) {
        let present: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        let extent = isa.extent(&values);
        let min = present.iter().copied().fold(f64::INFINITY, f64::min);
        let max = present.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        assert_eq!(extent, Extent { min, max, present: present.len() });
        let second = present.iter().copied().filter(|&value| value > min).fold(f64::INFINITY, f64::min);
        assert_eq!(isa.next_above(&values, min), second);
        let cuts = [min, extent.middle()];
        let code = |value: &f64| if value.is_nan() { 9 } else { cuts.iter().filter(|cut| value > cut).count() as u8 };
        assert_eq!(isa.bin_codes(&values, &cuts, 9), values.iter().map(code).collect::<Vec<u8>>());

        let shrunk: Vec<f64> = present.iter().map(|value| (value - extent.middle()) * extent.shrink()).collect();
        let (count, sum, squares) = isa.moments(&values, extent.middle(), extent.shrink());
        assert_eq!(count, present.len());
        // The sums differ from these only in their order.
        assert!((sum - shrunk.iter().sum::<f64>()).abs() < 1e-9 && (sum - isa.sum(&shrunk)).abs() < 1e-9);
        assert!((squares - shrunk.iter().map(|value| value * value).sum::<f64>()).abs() < 1e-9);
        assert!((squares - isa.dot(&shrunk, &shrunk)).abs() < 1e-9);
        assert_eq!(isa.fingerprint(&values), simd().fingerprint(&values));
        assert_eq!(isa.dot(&shrunk, &shrunk), simd().dot(&shrunk, &shrunk));
    }
}

fn naive_nearest(distances: &[f32], k: usize) -> Vec<u32> {
    let mut sorted: Vec<f32> = distances.iter().copied().filter(|distance| distance.is_finite()).collect();
    sorted.sort_by(f32::total_cmp);
    let limit = sorted.get(k - 1).map_or(f32::MAX, |&edge| tie_limit(edge));
    (0..distances.len() as u32).filter(|&row| distances[row as usize] <= limit).collect()
}

#[test]
fn both_neighbour_searches_equal_sorting_all_rows() {
    let mut random = seeded(4, 0);
    for (isa, n_rows) in on_every_isa(&[2, 17, 33, 400]) {
        for (k, grid) in [(1, 1e6), (5, 3.0), (40, 1e6)] {
            let mut draw = || (random.random::<f32>() * grid).floor() / grid;
            let values = (0..n_rows).map(|_| Wide(std::array::from_fn(|_| draw()))).collect();
            let caps = Wide(std::array::from_fn(|lane| if lane == 3 { 0.01 } else { f32::INFINITY }));
            let block = AxisBlock { values, caps };
            let so_far: Vec<f32> =
                (0..n_rows).map(|row| if row == 0 { f32::INFINITY } else { draw().powi(6) }).collect();
            let (mut order, mut neighbours, mut nearest) = (Vec::new(), Vec::new(), Vec::new());
            nearly_sort(&so_far, &mut order);
            isa.nearest_by_lane(&block, 0, &order, &mut vec![Wide::default(); k], &mut neighbours);
            for lane in 0..WIDTH {
                let axis: Vec<f32> = block.values.iter().map(|values| values.0[lane]).collect();
                let mut distances = so_far.clone();
                isa.add_distances(&mut distances, &axis, axis[0], block.caps.0[lane]);
                isa.nearest(&distances, k, &mut nearest);
                let in_lane: Vec<u32> =
                    neighbours.iter().filter(|(lanes, _)| lanes >> lane & 1 == 1).map(|near| near.1).collect();
                for mut found in [in_lane, nearest.iter().map(|near| near.1).collect()] {
                    found.sort_unstable();
                    assert_eq!(found, naive_nearest(&distances, k), "{isa:?} {n_rows} rows, k = {k}");
                }
            }
        }
    }
}

#[test]
fn manhattan_distances_equal_their_sums() {
    let mut random = seeded(5, 0);
    let rows: Vec<Wide> = (0..7 * 3).map(|_| Wide(std::array::from_fn(|_| f32::from(random.random::<u8>())))).collect();
    for isa in Isa::available() {
        let mut distances = [[0.0; 7]; 4];
        let anchors = std::array::from_fn(|anchor| &rows[3 * anchor..][..3]);
        isa.manhattan(anchors, &rows, &mut distances.each_mut().map(|row| &mut row[..]));
        for (anchor, row) in (0..4).flat_map(|anchor| (0..7).map(move |row| (anchor, row))) {
            let cell = |row: usize, at: usize| rows[3 * row + at / WIDTH].0[at % WIDTH];
            let expected: f32 = (0..3 * WIDTH).map(|at| (cell(anchor, at) - cell(row, at)).abs()).sum();
            assert_eq!(distances[anchor][row], expected);
        }
    }
}

/// Rows of whole numbers as `[lane][row]`, with positive hessians in the first lane.
fn whole_lanes(n_lanes: usize, n_rows: usize) -> Vec<Vec<f32>> {
    let mut random = seeded(11, n_rows as u64);
    let mut lane =
        |lane| (0..n_rows).map(|_| random.random_range(if lane == 0 { 1 } else { -900 }..900) as f32).collect();
    (0..n_lanes).map(&mut lane).collect()
}

fn check_histograms_and_cuts<const N: usize>(isa: Isa, n_rows: usize, n_columns: usize) {
    let (mut random, lanes) = (seeded(12, n_columns as u64), whole_lanes(2 * N, n_rows));
    let packed: Vec<Sums<N>> = isa.pack(&lanes.iter().map(Vec::as_slice).collect::<Vec<_>>(), &[1.0; 8]);
    let rows: Vec<u32> = (0..n_rows as u32).filter(|_| random.random_bool(0.7)).collect();
    let mut column = |at: usize| {
        let n_levels = [64, 2, 9, 1, 33][at % 5];
        ((0..n_rows).map(|_| random.random_range(0..n_levels) as u8).collect::<Vec<u8>>(), n_levels)
    };
    let columns: Vec<(Vec<u8>, usize)> = (0..n_columns).map(&mut column).collect();
    let borrowed: Vec<(&[u8], usize)> = columns.iter().map(|(codes, n_levels)| (&codes[..], *n_levels)).collect();
    let (histograms, penalty) = (isa.histograms(&borrowed, &packed, &rows), Penalty { ridge: 50.0, least: 1000.0 });
    for ((codes, n_levels), cells) in columns.iter().zip(ranges(columns.iter().map(|column| column.1))) {
        let sum = |lane: usize, keep: &dyn Fn(usize) -> bool| -> f64 {
            let kept = rows.iter().map(|&row| row as usize).filter(|&row| keep(codes[row].into()));
            kept.map(|row| f64::from(lanes[lane][row])).sum()
        };
        let cells = &histograms[cells];
        for (level, lane) in (0..*n_levels).flat_map(|level| (0..2 * N).map(move |lane| (level, lane))) {
            assert_eq!(f64::from(cells[level].lane(lane)), sum(lane, &|code| code == level), "{isa:?}");
        }
        let score = |keep: &dyn Fn(usize) -> bool| {
            (1..2 * N).map(|lane| sum(lane, keep).powi(2)).sum::<f64>() / (sum(0, keep) + 50.0)
        };
        let gain = |last: usize| {
            let (left, right) = (|code| code <= last, |code| code > last);
            let is_allowed = sum(0, &left).min(sum(0, &right)) >= 1000.0;
            if is_allowed { (score(&left) + score(&right) - score(&|_| true)).max(0.0) } else { 0.0 }
        };
        let (found, last) = isa.best_cut(cells, Sums::ZERO, cells.iter().copied().sum(), penalty);
        let best = (0..*n_levels).map(gain).fold(0.0, f64::max);
        // The gain is a difference in single precision, and gives up six more bits for the place.
        let tolerance = 1e-4 * (best + score(&|_| true));
        assert!(
            (f64::from(found) - best).abs() <= tolerance && best - gain(last) <= tolerance,
            "{isa:?}: {found}, {best}"
        );
    }
}

#[test]
fn histograms_and_their_best_cuts_equal_summing_row_by_row() {
    let sizes = [(0, 1), (1, 2), (63, 3), (64, 4), (65, 5), (200, 6), (200, 7), (200, 8), (500, 19)];
    for (isa, (n_rows, n_columns)) in on_every_isa(&sizes) {
        check_histograms_and_cuts::<1>(isa, n_rows, n_columns);
        check_histograms_and_cuts::<4>(isa, n_rows, n_columns);
    }
}

#[test]
fn moved_rows_are_listed_in_their_new_leaf() {
    let mut random = seeded(13, 0);
    for (isa, n_rows) in on_every_isa(&[0usize, 1, 63, 64, 65, 1000]) {
        for levels in [0..64, 0..1, 20..50, 63..64] {
            let n_words = n_rows.div_ceil(64);
            let codes: Vec<u8> = (0..n_rows).map(|_| random.random_range(0..64)).collect();
            let before: Vec<u8> = (0..64 * n_words).map(|_| random.random_range(3..5)).collect();
            let among: Vec<u64> = (0..n_words).map(|_| random.random::<u64>() | random.random::<u64>()).collect();
            let mut leaves = before.clone();
            isa.move_rows(&mut leaves, &codes, levels.clone(), 3, 255);
            let moves = |row: usize| row < n_rows && before[row] == 3 && levels.contains(&codes[row]);
            assert!((0..leaves.len()).all(|row| leaves[row] == if moves(row) { 255 } else { before[row] }));
            let listed = (0..n_rows).filter(|&row| moves(row) && among[row / 64] >> (row % 64) & 1 == 1);
            let expected: Vec<u32> = listed.map(|row| row as u32).collect();
            assert_eq!(isa.rows_in_leaf(&leaves, 255, &among, &mut vec![0; leaves.len()]), expected);
        }
    }
}

#[test]
fn shared_bits_equal_counting_bit_by_bit() {
    let mut random = seeded(14, 0);
    for (isa, n_words) in on_every_isa(&[1, 3, 4, 17]) {
        let [bits, marked, others] =
            [1, 1, 3].map(|times| (0..times * n_words).map(|_| random.random()).collect::<Vec<u64>>());
        let count = |sets: &[&[u64]]| {
            (0..64 * n_words).filter(|bit| sets.iter().all(|set| set[bit / 64] >> (bit % 64) & 1 == 1)).count() as u32
        };
        let expected: Vec<_> =
            others.chunks(n_words).map(|other| [count(&[&bits, other]), count(&[&bits, other, &marked])]).collect();
        assert_eq!(isa.shared_and_marked(&bits, &marked, &others), expected);
    }
}

#[test]
fn exp_and_ln_equal_the_standard_ones_to_five_digits() {
    let exponents: Vec<f32> = (-4000..=4000).map(|step| step as f32 / 100.0).collect();
    for isa in Isa::available() {
        let mut powers = exponents.clone();
        isa.exp(&mut powers);
        let mut logs = powers.clone();
        isa.ln(&mut logs);
        for ((x, power), log) in exponents.iter().zip(powers).zip(logs) {
            assert!((power / x.exp() - 1.0).abs() < 1e-5, "{isa:?}: exp {x}");
            assert!((log - power.ln()).abs() < 1e-5, "{isa:?}: ln {power}");
        }
    }
}

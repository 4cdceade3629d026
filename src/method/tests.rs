use super::blanket::grow_and_shrink;
use super::tester::Tester;
use crate::table::Table;
use crate::testing::{Shape, random_table, with_view};

#[test]
fn the_partial_test_gives_the_p_value_of_a_t_test() {
    // r is 0.8 on five rows, for which SciPy's `pearsonr` gives this.
    let frame = polars::df!("x" => [1.5, 2.5, 3.5, 4.5, 5.5], "y" => [1.5, 0.5, 3.5, 2.5, 4.5]).unwrap();
    with_view(&Table::from_frame(frame), |mut view| {
        let found = Tester::new(&mut view).unwrap().test(0, &[]).unwrap();
        assert!((found.ln_p.exp() - 0.104_088).abs() < 1e-6);
    });
}

#[test]
fn the_blanket_is_the_causes() {
    with_view(&random_table(3, Shape { rows: 400, numbers: 12, classes: 0, mixed: false }), |mut view| {
        let (tester, mut blanket) = (Tester::new(&mut view).unwrap(), Vec::new());
        grow_and_shrink(&tester, &Vec::from_iter(0..12), &mut blanket, -9.0, |_, _| {}).unwrap();
        assert_eq!(blanket, [0, 1, 2]);
    });
}

//! What each search finds on tables built to have one right answer.

use crate::common::strings;
use crate::generate::{Dice, Table, Target, linear, planted, tiny, tiny_column};
use crate::pairs::pairs;
use crate::support::{Data, Outcome, assert_close, assert_near, for_each, set, sorted};

/// u, v, d = u + v + w/2 and q = uv, with target u + v: d is the best alone, and in no best pair.
fn decoy() -> Data {
    let table = tiny("u v").listed("d", "-2.5,-0.5,-0.5,1.5,-1.5,0.5,0.5,2.5").listed("q", "1,-1,-1,1,1,-1,-1,1");
    table.listed("y", "-2,0,0,2,-2,0,0,2").save()
}

/// Columns of the tiny table, with the first followed by `copy`: itself plus 10. Only exact copies are dropped before
/// the search, so this one reaches the criterion.
fn with_shifted_copy(original: &str, others: &str) -> Table {
    let table = tiny(original);
    let shifted = table.numbers(original).into_iter().map(|value| value + 10.0);
    others.split(' ').fold(table.with("copy", shifted), |table, name| table.listed(name, tiny_column(name)))
}

#[track_caller]
fn select_with_copy_as_candidate(data: &Data, line: &str) -> Outcome {
    let result = data.select(line);
    assert_eq!(result.exclusion("copy"), None, "the criterion never saw the copy\n{result}");
    result
}

#[test]
fn an_exact_copy_is_dropped_before_every_search_but_a_ranking() {
    let data =
        tiny("z").listed("copy", tiny_column("z")).listed("x", tiny_column("x")).listed("y", tiny_column("y")).save();
    for_each(pairs(Target::TwoClasses).must_run, |pair| {
        let result = data.select(&format!("{pair} -k 2"));
        if pair.starts_with("rank") {
            assert_eq!(result.exclusion("copy"), None);
        } else {
            assert_eq!(result.selects("x z").exclusion("copy"), Some("duplicate"));
        }
    });
    data.select("rank -c anova -k 2").selects_in_order("x z");
}

/// The pairs that remove columns by their corrected joint information, which eight rows put no higher than chance.
const JOINT_REMOVALS: [&str; 6] = [
    "backward -c jmi",
    "backward -c jmim",
    "backward -c disr",
    "plus-minus -c jmi",
    "plus-minus -c jmim",
    "plus-minus -c disr",
];

#[test]
fn no_search_adds_a_shifted_copy_of_a_chosen_column() {
    let data = with_shifted_copy("z", "x y").save();
    // On eight rows boosted trees beat a constant with no subset, so all subsets tie.
    for_each(pairs(Target::TwoClasses).must_run.into_iter().filter(|pair| !pair.ends_with("boost")), |pair| {
        let estimator = if JOINT_REMOVALS.contains(&pair.as_str()) { "--estimator plugin" } else { "" };
        let result = select_with_copy_as_candidate(&data, &format!("{pair} -k 2 {estimator}"));
        // Trees draw their columns at random, so either twin may come out ahead.
        result.selects(if pair.ends_with("forest") && result.has("copy") { "x copy" } else { "x z" });
    });
}

#[test]
fn boosted_trees_take_one_of_two_twins() {
    let mut dice = Dice::new(9);
    let table = linear(0, 300, &[2.0, 1.0], 0);
    let twin: Vec<f64> = table.numbers("s0").iter().map(|value| value + 10.0).collect();
    let data = table.with("twin", twin).noise(&mut dice, 300, 1).save();
    for_each(pairs(Target::Number).must_run.into_iter().filter(|pair| pair.ends_with("boost")), |pair| {
        let result = data.select(&format!("{pair} -k 2 -t y"));
        assert!(pair.starts_with("rank") || (result.has("s1") && result.has("s0") != result.has("twin")), "{result}");
    });
}

#[test]
fn corrected_joint_information_removes_a_shifted_copy_first() {
    let data = with_shifted_copy("z", "x y").rows(&(0..80).map(|row| row % 8).collect::<Vec<_>>()).save();
    for_each(JOINT_REMOVALS, |pair| {
        select_with_copy_as_candidate(&data, &format!("{pair} -k 2")).selects("x z");
    });
}

#[test]
fn asking_for_more_than_there_is_warns_and_asking_for_none_is_bad_usage() {
    let data = tiny("x z y").save();
    for_each(crate::support::variants_with("-k"), |command| {
        let result = data.select(&format!("{command} -k 5"));
        assert!(result.selects("x z").warning("fewer-than-k").is_some(), "{result}");
        data.run(&format!("{command} -k 0")).exits(2);
    });
}

#[test]
fn conditional_criteria_prefer_a_complement_to_a_copy() {
    let data = with_shifted_copy("u", "v").listed("y", "-3,-1,1,3,-3,-1,1,3").save();
    let select = |criterion: &str| {
        let line = format!("forward -c {criterion} -k 2 --task classification --estimator plugin");
        select_with_copy_as_candidate(&data, &line)
    };
    // Alone, all three columns hold one bit, so a criterion that ignores redundancy takes the copy.
    select("mi").selects("u copy");
    for_each(["cmim", "jmi", "jmim", "disr", "mrmr", "cmi"], |criterion| {
        select(criterion).selects("u v");
    });
}

#[test]
fn fcq_passes_over_a_copy_that_its_formula_would_take() {
    let data =
        tiny("x").listed("copy", tiny_column("x")).listed("z", tiny_column("z")).listed("y", tiny_column("y")).save();
    data.select("forward -c fcq -k 2").selects_in_order("x z");
}

#[test]
fn fcq_passes_over_a_shifted_copy_too() {
    let data = with_shifted_copy("x", "z y").save();
    select_with_copy_as_candidate(&data, "forward -c fcq -k 2").selects_in_order("x z");
}

#[test]
fn floating_takes_back_the_decoy_that_forward_keeps() {
    let (data, by_r2) = (decoy(), "-c r2 --task regression");
    let forward = data.select(&format!("forward {by_r2} -k 2"));
    assert_close(forward.selects_in_order("d u").score("d"), 0.888889);
    assert_close(forward.score("u"), 0.9);
    assert_close(data.select(&format!("floating {by_r2} -k 2")).selects("u v").best_of_size(2), 1.0);
    data.select(&format!("floating {by_r2} -k 3 --keep q")).selects("q u v");
}

#[test]
fn many_equal_subsets_make_no_search_loop() {
    let multiples = (1..=12)
        .fold(Table::new(), |table, by| table.with(&format!("m{by}"), [1, 2, 3, 5, 4, 6, 7, 8].map(|x| x * by)));
    let data = multiples.listed("y", "1.1,2.3,2.9,5.2,3.8,6.1,7.4,7.9").save();
    for_each(crate::support::variants_with("--criterion"), |search| {
        let result = data.select(&format!("{search} -c r2 -k 4 --time-limit 60s"));
        assert!(result["stop"]["complete"] == true && result.selected().len() == 4, "{result}");
    });
}

#[test]
fn a_hopeless_exhaustive_search_is_refused_with_its_size() {
    let run = planted(0, 40, &[], 60).save().run("exhaustive -k 10");
    // 60 choose 10 is 7.5e10, and all sizes up to 10 come to 9.3e10.
    let figures = ["75394027566", "93178047", "7.5e10", "9.3e10", "75 billion", "93 billion"];
    assert!(figures.iter().any(|figure| run.exits(2).stderr.replace(',', "").contains(figure)), "{run}");
}

#[test]
fn a_class_of_one_row_is_named_and_does_not_stop_knn() {
    let data = Table::new().listed("a", "1,2.1,3.3,4.6,11,12.1,13.3,20").listed("y", "A,A,A,A,B,B,B,C").save();
    let result = data.select("forward -c knn --neighbors 1 --metric accuracy -k 1");
    assert_close(result.score("a"), 0.875);
    assert!(result.warning("lone-class").is_some_and(|message| message.contains('C')), "{result}");
    data.select("forward");
}

#[test]
fn tied_neighbours_vote_alike_in_either_row_order() {
    let score = |csv| Data::new(csv).select("forward -c knn --neighbors 1 -k 1").score("a");
    assert_eq!(score("a,y\n0,A\n1,A\n2,B\n"), score("a,y\n2,B\n1,A\n0,A\n"));
}

#[test]
fn lda_takes_columns_without_spread_and_collinear_ones() {
    // `lda` scores out of fold. Each of two folds holds the whole tiny table, so that gives the in-sample AUC.
    let table = tiny("w z x").listed("twice", "2,4,6,10,8,12,14,16").listed("y", tiny_column("y"));
    let rows: Vec<usize> = (0..8).chain(0..8).collect();
    let data = table.rows(&rows).with("fold", (0..16).map(|row| row / 8)).save();
    let score = |only: &str, size| {
        data.select(&format!("forward -c lda -t y --fold-column fold --only {only} -k {size}")).best_of_size(size)
    };
    assert_close(score("w", 1), 1.0);
    assert_close(score("w,z", 2), 1.0);
    assert_close(score("x,twice", 2), 0.9375);
}

#[test]
fn keeping_every_column_is_a_normal_result() {
    let data = tiny("u v w").listed("y", "-3,-1,-1,1,-1,1,1,3").save();
    for_each(["forward", "backward", "floating", "exhaustive"], |search| {
        data.select(&format!("{search} -c r2 --task regression --stop gain:0.01")).selects("u v w");
        data.select(&format!("{search} --task regression")).selects("u v w");
    });
}

#[test]
fn lda_takes_the_shifted_columns_by_size_and_then_goes_flat() {
    let result = planted(0, 400, &[0.0, 2.0, 0.0, 1.0, 0.0, 2.0, 0.0, 1.0, 0.0, 2.0], 0)
        .save()
        .select("forward -c lda --folds 3 -k 10");
    assert_eq!(sorted(result.selected()[..3].to_vec()), set("s1 s5 s9"));
    assert_eq!(sorted(result.selected()[3..5].to_vec()), set("s3 s7"));
    result.scores()[4..].iter().for_each(|&auc| assert_near(auc, 0.993, 0.007));
}

#[test]
fn exclusive_or_shows_only_to_methods_that_look_at_pairs() {
    let mut dice = Dice::new(3);
    let (a, b) = (dice.bits(2000), dice.bits(2000));
    let noise = (0..6).fold(Table::new(), |table, at| table.with(&format!("n{at}"), dice.bits(2000)));
    let data = noise.with("a", &a).with("b", &b).with("y", a.iter().zip(&b).map(|(a, b)| a ^ b)).save();
    assert!(data.select("forward -c mi -k 8").scores().iter().all(|&bits| bits < 0.005));
    for_each(["backward -c cmi -k 2", "backward -c cmi", "exhaustive -c cmi -k 2", "rank -c relieff -k 2"], |line| {
        data.select(line).selects("a b");
    });
    data.select("forward --products 3").selects("a*b");
}

#[test]
fn a_column_that_only_cancels_noise_is_chosen_second() {
    let mut dice = Dice::new(4);
    let (y, shared) = (dice.classes(2000, 2), dice.normals(2000));
    let blurred: Vec<f64> = y.iter().zip(&shared).map(|(&class, noise)| class as f64 + noise).collect();
    let table = Table::new().noise(&mut dice, 2000, 5).with("x1", dice.blur(&blurred, 0.125)).with("x2", shared);
    let data = table.with("y", y).save();
    assert!(data.select("rank -c pearson").score("x2") < 0.07);
    for_each(["lda", "ridge --task regression", "cmi"], |criterion| {
        data.select(&format!("forward -k 2 -c {criterion}")).selects_in_order("x1 x2");
    });
}

#[test]
fn branch_and_bound_finds_what_exhaustive_search_finds() {
    for_each(0..8, |&seed| {
        let mut dice = Dice::new(seed);
        let factors = [dice.normals(60), dice.normals(60), dice.normals(60)];
        let table =
            (0..10).fold(Table::new(), |table, at| table.with(&format!("c{at}"), dice.blur(&factors[at % 3], 0.75)));
        let table = table.with("text", (0..60).map(|_| ["p", "q", "r"][dice.below(3)]));
        let y: Vec<f64> = (0..60).map(|row| factors[0][row] - factors[1][row] + dice.normal()).collect();
        let (classes, numbers) =
            (table.clone().with("y", y.iter().map(|&y| y > 0.0)).save(), table.with("y", y).save());
        for (data, criterion) in [(&numbers, "r2"), (&classes, "separation"), (&classes, "cmi --estimator plugin")] {
            let [pruned, full] =
                ["branch-bound", "exhaustive"].map(|search| data.select(&format!("{search} -c {criterion} -k 4")));
            (1..=4).for_each(|size| assert_near(pruned.best_of_size(size), full.best_of_size(size), 1e-9));
            assert_eq!(pruned.set(), full.set(), "{pruned}");
        }
    });
}

#[test]
fn exhaustive_lists_the_best_few_of_each_size() {
    let result = linear(0, 200, &[3.0, 2.0, 1.0], 3).save().select("exhaustive -c r2 -k 2 --top 3");
    let of_size = |size: usize| -> Vec<String> {
        let steps = result.steps().iter().filter(|step| step["size"] == size);
        sorted(steps.map(|step| strings(&step["features"]).join("+")).collect())
    };
    assert_eq!(of_size(1), ["s0", "s1", "s2"]);
    assert_eq!((of_size(2).len(), &of_size(2)[1..]), (3, &set("s0+s1 s0+s2")[..]));
    result.selects("s0 s1");
}

#[test]
fn plus_minus_adds_and_removes_in_rounds() {
    let data = linear(0, 200, &[3.0, 2.0, 1.0], 5).save();
    for (rounds, start) in [("--add 3 --remove 1", "add add add remove"), ("--add 1 --remove 2", "remove remove add")] {
        let result = data.select(&format!("plus-minus {rounds} -c r2 -k 3"));
        let moves: Vec<&str> = result
            .steps()
            .iter()
            .filter_map(|step| step["action"].as_str())
            .filter(|action| *action != "subset")
            .collect();
        assert!(moves.join(" ").starts_with(start), "{result}");
        result.selects("s0 s1 s2");
    }
}

#[test]
fn elimination_by_weight_keeps_the_real_columns() {
    let data = planted(0, 300, &[1.5, 1.5, 1.5], 40).save();
    for_each(["linear", "forest"], |criterion| {
        data.select(&format!("backward -c {criterion} --step 0.2 -k 3")).selects("s0 s1 s2");
    });
}

#[test]
fn a_screen_leaves_the_search_only_what_its_filter_ranks_first() {
    let data = planted(0, 300, &[1.5, 1.2, 1.0], 60).save();
    let passed = data.select("rank -c anova -k 6").selected();
    for_each(crate::support::commands_with("--screen").into_iter().filter(|command| command != "blanket"), |command| {
        let result = data.select(&format!("{command} --screen anova:6 -k 5"));
        assert!(result.selected().len() == 5 && result.selected().iter().all(|name| passed.contains(name)), "{result}");
    });
    for_each(crate::support::criteria().into_iter().filter(|name| name != "variance"), |filter| {
        data.select(&format!("forward -c lda --screen {filter}:12 -k 1")).selects("s0");
    });
    assert!(data.select("forward --screen anova:2 --keep n7 -k 3").has("n7"));
    data.run("forward --screen anova").exits(2).says("CRITERION:N");
}

#[test]
fn products_find_a_pair_that_hides_among_three_hundred_columns() {
    let mut dice = Dice::new(5);
    let (a, b) = (dice.normals(600), dice.normals(600));
    let product: Vec<f64> = a.iter().zip(&b).map(|(a, b)| a * b).collect();
    let table = Table::new()
        .with("a", a.iter().map(|a| a + 10.0))
        .noise(&mut dice, 600, 298)
        .with("b", b.iter().map(|b| b - 5.0));
    let y = dice.blur(&product, 0.5);
    for data in [table.clone().with("y", y.iter().map(|&y| y > 0.0)).save(), table.with("y", &y).save()] {
        let result = data.select("forward --products 5 --max-size 5");
        assert_eq!(result.selected()[0], "a*b", "{result}");
        let centres = &result["products"][0]["centres"];
        assert_near(crate::support::number(&centres[0]), 10.0 + crate::support::mean(a.clone()), 1e-6);
        assert_near(crate::support::number(&centres[1]), crate::support::mean(b.clone()) - 5.0, 1e-6);
    }
}

#[test]
fn products_of_too_many_columns_ask_for_a_screen() {
    let data = planted(0, 20, &[], 5001).save();
    data.run("forward --products 5 -k 2").exits(2).says("--screen");
    data.select("forward --products 5 -k 2 --screen anova:50");
}

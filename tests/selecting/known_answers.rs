//! Published results on public tables.

use crate::common::strings;
use crate::support::{Data, Outcome, assert_close, assert_near, assert_nine_in_ten, for_each, number, set, sorted};

/// James, Witten, Hastie and Tibshirani, "An Introduction to Statistical Learning", chapter 6.
const HITTERS_BEST: [(&str, f64); 8] = [
    ("CRBI", 0.3214501),
    ("Hits CRBI", 0.4252237),
    ("Hits CRBI PutOuts", 0.4514294),
    ("Hits CRBI Division PutOuts", 0.4754067),
    ("AtBat Hits CRBI Division PutOuts", 0.4908036),
    ("AtBat Hits Walks CRBI Division PutOuts", 0.5087146),
    ("Hits Walks CAtBat CHits CHmRun Division PutOuts", 0.5141227),
    ("AtBat Hits Walks CHmRun CRuns CWalks Division PutOuts", 0.5285569),
];

const MADELON_RELEVANT: &str =
    "V29 V49 V65 V106 V129 V154 V242 V282 V319 V337 V339 V379 V434 V443 V452 V454 V456 V473 V476 V494";

/// `subsets` holds the columns and R² of sizes 1, 2, ….
fn check_subsets(data: &Data, searches: &[&str], subsets: &[(&str, f64)]) {
    for_each(searches, |search| {
        for (size, (names, r2)) in (1..).zip(subsets) {
            assert_close(data.select(&format!("{search} -c r2 -k {size}")).selects(names).best_of_size(size), *r2);
        }
    });
}

/// Scores are printed to four decimals.
fn check_leaders(result: &Outcome, leaders: &[(&str, f64)]) {
    for (at, (name, score)) in leaders.iter().enumerate() {
        assert_eq!(result.order()[at], *name, "{result}");
        assert_near(result.score(name), *score, 5.1e-5);
    }
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn exact_searches_find_the_best_hitters_subsets() {
    check_subsets(&Data::public("tables/hitters.csv"), &["exhaustive", "branch-bound"], &HITTERS_BEST);
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn forward_follows_the_published_hitters_path() {
    let data = Data::public("tables/hitters.csv");
    let result = data.select("forward -c r2 -k 8");
    result.selects_in_order("CRBI Hits PutOuts Division AtBat Walks CWalks CRuns");
    let expected = HITTERS_BEST[..6].iter().map(|best| best.1).chain([0.5132286, 0.5281386]);
    result.scores().into_iter().zip(expected).for_each(|(got, expected)| assert_close(got, expected));
    assert_close(data.select("forward -c r2 -k 19").best_of_size(19), 0.5461159);
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn backward_follows_the_published_hitters_path() {
    let path = [
        ("CRuns", 0.3166062),
        ("Hits CRuns", 0.4147791),
        ("Hits CRuns PutOuts", 0.4484661),
        ("AtBat Hits CRuns PutOuts", 0.4664051),
        ("AtBat Hits Walks CRuns PutOuts", 0.4840589),
        ("AtBat Hits Walks CRuns Division PutOuts", 0.4997274),
        ("AtBat Hits Walks CRuns CWalks Division PutOuts", 0.5136174),
        ("AtBat Hits Walks CRuns CRBI CWalks Division PutOuts", 0.5281386),
    ];
    check_subsets(&Data::public("tables/hitters.csv"), &["backward"], &path);
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn stochastic_searches_reach_the_hitters_subsets_that_greedy_search_misses() {
    let data = Data::public("tables/hitters.csv");
    for_each([("anneal", 7), ("anneal", 8), ("genetic", 7), ("genetic", 8)], |&(search, size)| {
        assert_nine_in_ten(&format!("{search} finds Hitters' best {size}"), 10, |seed| {
            data.select(&format!("{search} -c r2 -k {size} --seed {seed}")).set() == set(HITTERS_BEST[size - 1].0)
        });
    });
}

/// Hastie, Tibshirani and Friedman, "The Elements of Statistical Learning", section 3.3.
#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn greedy_and_exact_searches_agree_on_prostate() {
    let best = [
        ("lcavol", 0.5375165),
        ("lcavol lweight", 0.6147560),
        ("lcavol lweight svi", 0.6374405),
        ("lcavol lweight lbph svi", 0.6591763),
        ("lcavol lweight lbph svi pgg45", 0.6669198),
        ("lcavol lweight lbph svi lcp pgg45", 0.6828072),
        ("lcavol lweight age lbph svi lcp pgg45", 0.6942578),
    ];
    let data = Data::public("tables/prostate_esl.csv");
    check_subsets(&data, &["forward", "backward", "floating", "exhaustive", "branch-bound"], &best);
    assert_close(data.select("forward -c r2 -k 8").best_of_size(8), 0.6943712);
}

#[test]
fn exact_searches_find_the_best_diabetes_subsets() {
    let best = [
        ("bmi", 0.3439238),
        ("bmi s5", 0.4594853),
        ("bmi bp s5", 0.4800824),
        ("bmi bp s1 s5", 0.4920157),
        ("sex bmi bp s3 s5", 0.5086316),
    ];
    check_subsets(&Data::known("diabetes.csv"), &["exhaustive", "branch-bound"], &best);
}

/// The order in Efron, Hastie, Johnstone and Tibshirani (2004), "Least Angle Regression".
#[test]
fn lasso_enters_diabetes_columns_in_the_order_of_lars() {
    let data = Data::known("diabetes.csv");
    assert_eq!(data.select("lasso -k 10").order()[..10].join(" "), "bmi s5 bp s3 sex s6 s1 s4 s2 age");
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn correlation_finds_only_thirteen_relevant_madelon_columns() {
    let data = Data::public("tables/madelon.csv.gz");
    let result = data.select("rank -c pearson -k 20");
    assert_eq!(result.selected()[..2], ["V476", "V242"]);
    assert_eq!(MADELON_RELEVANT.split(' ').filter(|name| result.has(name)).count(), 13);
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn relevance_finds_exactly_the_twenty_madelon_columns() {
    let data = Data::public("tables/madelon.csv.gz");
    data.select("relevance").selects(MADELON_RELEVANT);
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn relevance_and_anova_separate_the_waves_from_the_noise() {
    let data = Data::public("tables/waveform.csv.gz");
    let waves = (2..=20).map(|at| format!("x{at}")).collect::<Vec<_>>().join(" ");
    let scores = data.select("rank -c anova -k 19").selects(&waves).scores();
    assert!(scores[18] >= 112.0 && scores[19] <= 2.5, "{scores:?}");
    data.select("relevance").selects(&waves);
}

#[test]
fn monk_pair_shows_only_to_a_subset_criterion() {
    let data = Data::known("monk1.csv");
    let alone = data.select("rank -c info-gain");
    check_leaders(&alone, &[("a5", 0.3113)]);
    alone.scores()[1..].iter().for_each(|&score| assert_near(score, 0.0, 1e-12));
    let together = data.select("exhaustive -c cmi --estimator plugin -k 3");
    assert_near(together.best_of_size(2), 0.4591, 5.1e-5);
    assert_close(together.selects("a1 a2 a5").best_of_size(3), 1.0);
    data.select("backward -c cmi -k 3").selects("a1 a2 a5");
}

/// The information is scikit-learn's `mutual_info_score`, in bits.
#[test]
fn floating_takes_back_the_corral_decoy() {
    let data = Data::known("corral.csv");
    let alone =
        [("Correlated", 0.1859), ("A0", 0.1058), ("A1", 0.1058), ("B0", 0.1058), ("B1", 0.1058), ("Irrelevant", 0.0)];
    check_leaders(&data.select("rank -c info-gain"), &alone);
    assert!(data.select("forward -c knn -k 4").has("Correlated"));
    data.select("floating -c knn -k 4").selects("A0 A1 B0 B1");
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn floating_takes_back_the_decoy_in_the_published_corral() {
    let data = Data::public("tables/corral.csv");
    let alone =
        [("Correlated", 0.1848), ("A0", 0.1058), ("A1", 0.1058), ("B0", 0.1058), ("B1", 0.1058), ("Irrelevant", 0.0)];
    check_leaders(&data.select("rank -c info-gain"), &alone);
    data.select("floating -c knn -k 4").selects("A0 A1 B0 B1");
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn interacting_gametes_pair_is_found_with_and_without_gaps() {
    let gappy = "as-published/GAMETES_Epistasis_2-Way_missing_values_0.1_a_20s_1600her_0.4__maf_0.2_EDM-2_01.tsv.gz";
    let cases = [("tables/gametes_2way.csv", "P1 P2", [0.3841, 0.0070]), (gappy, "M0P0 M0P1", [0.3670, 0.0139])];
    for_each(cases, |&(table, pair, best_two)| {
        let data = Data::public(table);
        data.select("rank -c relieff -k 2").selects(pair);
        let result = data.select("exhaustive -c cmi --estimator plugin -k 2 --top 2");
        let mut top: Vec<_> = result.selects(pair).steps().iter().filter(|step| step["size"] == 2).collect();
        top.sort_by(|a, b| number(&b["score"]).total_cmp(&number(&a["score"])));
        assert_eq!((top.len(), sorted(strings(&top[0]["features"]))), (2, set(pair)));
        top.iter().zip(best_two).for_each(|(step, bits)| assert_near(number(&step["score"]), bits, 5.1e-5));
    });
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn information_gain_matches_plain_counts_on_categorical_tables() {
    let genes = [
        ("V765", 0.3755),
        ("V1423", 0.3375),
        ("V513", 0.3208),
        ("V249", 0.3090),
        ("V245", 0.3043),
        ("V267", 0.3043),
        ("V1582", 0.2796),
        ("V897", 0.2691),
        ("V1771", 0.2688),
        ("V1772", 0.2688),
    ];
    let junction = [
        ("attribute_30", 0.3896),
        ("attribute_29", 0.3426),
        ("attribute_32", 0.3322),
        ("attribute_31", 0.3296),
        ("attribute_35", 0.2330),
    ];
    let cases: [(&str, &[(&str, f64)]); 4] = [
        ("mushroom", &[("odor", 0.9061), ("spore-print-color", 0.4807), ("gill-color", 0.4170)]),
        ("krvskp", &[("rimmx", 0.1983), ("bxqsq", 0.1079), ("wknck", 0.0985)]),
        ("splice", &junction),
        ("colon", &genes),
    ];
    for_each(cases, |(table, leaders)| {
        let data = Data::public(&format!("tables/{table}.csv"));
        check_leaders(&data.select("rank -c info-gain"), leaders);
    });
}

/// The difference form of Peng, Long and Ding (2005).
#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn mrmr_orders_the_gene_sets_as_published() {
    let cases = [
        ("colon.csv", "V765 V1582 V1672 V513 V1671 V1325 V1381 V1972 V1423 V1412"),
        ("leukemia.csv.gz", "V3193 V4388 V4788 V6796 V1775 V2295 V2062 V1720 V1823 V1085"),
        ("lymphoma.csv", "V2819 V760 V237 V3015 V3703 V2748 V2842 V394 V2863 V3793"),
    ];
    for_each(cases, |(table, order)| {
        let data = Data::public(&format!("tables/{table}"));
        data.select("forward -c mrmr -k 10 --binning width --bins 10 --estimator plugin").selects_in_order(order);
    });
}

#[test]
#[cfg_attr(not(shared_data), ignore = "needs ../shared/data")]
fn backward_finishes_with_a_hundred_times_more_columns_than_rows() {
    let data = Data::public("tables/leukemia.csv.gz");
    let result = data.select("backward -k 10");
    assert!(result.selected().len() == 10 && result["stop"]["complete"] == true, "{result}");
}

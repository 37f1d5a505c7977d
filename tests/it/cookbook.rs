//! Each recipe catches a realistic bug. `tests/kernels.rs` shows that each passes without it.

use crate::support::*;
use kernlit::Status::*;

#[track_caller]
fn with_bug(recipe: &str, right: &str, wrong: &str) -> Project {
    let text = repository_file(&format!("tests/cl/cookbook/{recipe}.cl"));
    assert!(text.contains(right));
    let project = Project::new();
    project.write("a.cl", text.replacen(right, wrong, 1));
    project
}

#[track_caller]
fn assert_caught(recipe: &str, right: &str, wrong: &str, filter: &str, words: &str) {
    with_bug(recipe, right, wrong)
        .reported(&format!("run a.cl --filter {filter}"))
        .expect(&[(Fail, words)]);
}

/// The case of a fixed size passes the bug. The varied one fails, at the `smallest` point that can.
#[track_caller]
fn assert_found_by_varying(recipe: &str, right: &str, wrong: &str, smallest: &[&str]) {
    // A sweep compiles for each size, so only the first few and the largest run here.
    let sizes = r"--exclude local=(\d\d\d|[1-3]\d\d\d|[2-57-9]\d)\]";
    let ran = with_bug(recipe, right, wrong).reported(&format!("run a.cl {sizes}"));
    let (fixed, varied): (Vec<_>, Vec<_>) = ran.run.results.iter().partition(|it| it.case == 1);
    assert!(fixed.iter().all(|it| it.status == Pass), "{}", ran.text);
    assert_eq!(varied.len(), smallest.len());
    for (result, point) in varied.iter().zip(smallest) {
        assert_eq!(result.status, Fail, "{}", ran.text);
        assert_contains(&result.message, &format!("at {point}:"));
    }
}

#[test]
fn a_reduction_that_reads_one_value_too_many() {
    assert_found_by_varying("reduction", "at < n", "at <= n", &["length = 1"]);
}

#[test]
fn a_reduction_whose_index_has_sixteen_bits() {
    assert_found_by_varying(
        "reduction",
        "values[at]",
        "values[(ushort)at]",
        &["length = 65537"],
    );
}

#[test]
fn a_reduction_whose_group_number_has_eight_bits() {
    assert_found_by_varying(
        "reduction",
        "sums[group]",
        "sums[(uchar)group]",
        &["length = 16385"],
    );
}

#[test]
fn a_scan_whose_last_pass_has_no_bound() {
    assert_found_by_varying("scan", "if (at >= n) return;", "", &["length = 1"]);
}

#[test]
fn a_scan_that_assumes_groups_of_at_most_sixty_four() {
    assert_found_by_varying("scan", "reach < size;", "reach < 64;", &["length = 65"]);
}

#[test]
fn a_scan_whose_second_pass_takes_at_most_256_totals() {
    let (right, wrong) = (
        "k < get_num_groups(0);",
        "k < get_num_groups(0) && k < 256;",
    );
    assert_found_by_varying("scan", right, wrong, &["length = 32897"]);
}

#[test]
fn a_matrix_product_with_the_stride_of_the_wrong_matrix() {
    let (right, wrong) = ("a[y * k + start + column]", "a[y * n + start + column]");
    let smallest = ["m = 2, n = 2, k = 1", "m = 2, n = 2, k = 1"];
    assert_found_by_varying("matrix_product", right, wrong, &smallest);
}

#[test]
fn a_matrix_product_that_takes_a_full_last_tile_for_an_empty_one() {
    let (right, wrong) = ("j < TILE;", "j < (start + TILE < k ? TILE : k % TILE);");
    let smallest = ["m = 1, n = 1, k = 4", "m = 1, n = 1, k = 16"];
    assert_found_by_varying("matrix_product", right, wrong, &smallest);
}

#[test]
fn a_matrix_product_that_bounds_its_columns_by_its_rows() {
    let (right, wrong) = ("x < n && start + row < k", "x < m && start + row < k");
    let smallest = ["m = 1, n = 2, k = 1", "m = 1, n = 2, k = 1"];
    assert_found_by_varying("matrix_product", right, wrong, &smallest);
}

#[test]
fn a_reduction_that_assumes_a_power_of_two() {
    assert_caught(
        "reduction",
        "(live + 1) / 2",
        "live / 2",
        "local=7]",
        "sums[0]",
    );
}

#[test]
fn a_scan_that_adds_its_own_group_s_total() {
    assert_caught(
        "scan",
        "totals[group - 1]",
        "totals[group]",
        "local=16]",
        "224 of 240 elements differ",
    );
}

#[test]
fn a_matrix_product_that_drops_the_last_part_of_a_tile() {
    assert_caught(
        "matrix_product",
        "start < k;",
        "start + TILE <= k;",
        "divide.*TILE=4",
        "c[0]",
    );
}

#[test]
fn a_histogram_that_assumes_an_item_for_each_bin() {
    assert_caught(
        "histogram",
        "for (uint bin = id; bin < 16; bin += size) atomic_add(&bins[bin], own[bin])",
        "if (id < 16) atomic_add(&bins[id], own[id])",
        "local=4]",
        "12 of 16 elements differ",
    );
}

#[test]
fn a_blur_that_darkens_the_edge() {
    assert_caught(
        "blur",
        "CLK_ADDRESS_CLAMP_TO_EDGE",
        "CLK_ADDRESS_CLAMP",
        "blur",
        "76 of 384 pixels differ; out[x=0, y=0] channel R",
    );
}

#[test]
fn a_hash_that_forgets_the_room_for_its_length() {
    assert_caught(
        "sha256",
        "length + 9 + 63",
        "length + 1 + 63",
        "second",
        "digest[0]",
    );
}

#[test]
fn an_n_body_step_in_which_a_body_pulls_on_itself() {
    assert_caught(
        "nbody",
        "if (k == get_global_id(0)) continue;",
        "",
        "bodies",
        "after[0].position.x: expected 0.5, got",
    );
}

#[test]
fn a_quantised_product_that_takes_the_halves_of_a_byte_in_the_wrong_order() {
    let (right, wrong) = ("convert_float2(level - 8)", "convert_float2(level.yx - 8)");
    assert_caught("quantised_product", right, wrong, "rows", "nmse");
}

#[test]
fn an_iteration_that_never_reports_a_change() {
    let (right, wrong) = ("after[cell] != before[cell]", "after[cell] > before[cell]");
    assert_caught(
        "distances",
        right,
        wrong,
        "well",
        "after[2]: expected 2, got 1000",
    );
}

#[test]
fn a_sort_that_stops_too_soon_and_one_that_loses_keys() {
    assert_caught(
        "sort",
        "pass < count;",
        "pass < count / 2;",
        "keys",
        "final(keys)[",
    );
    assert_caught("sort", "= max(a, b)", "= b", "keys", "in any order");
}

#[test]
fn the_whole_suite_passes_on_intel_s_runtime_where_spirv_really_runs(intel: Intel) {
    let project = Project::on(&[&intel]);
    let ran = project.reported(&format!("run {REPOSITORY}/tests/cl"));
    let others: Vec<_> = ran
        .run
        .results
        .iter()
        .filter(|result| result.status != Pass)
        .map(|result| &*result.name)
        .collect();
    assert_eq!(
        others,
        ["no device has a group this large, so this skips"],
        "{}",
        ran.text
    );
}

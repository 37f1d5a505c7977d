//! `kernlit new`.

use crate::support::*;
use kernlit::Status::*;
use regex::Regex;

#[test]
fn a_skeleton_fills_in_every_kind_of_argument_and_fails_until_it_is_blessed() {
    let project = Project::new();
    project.write(
        "src/mix.cl",
        "typedef float real; typedef struct { int id; float mass; } item;\n\
         kernel void scale(real by, global const real *in, global item *out, local int *scratch, \
         item extra, uint2 n) { out[get_global_id(0)].mass = by * in[get_global_id(0)] * GAIN; }\n\
         __attribute__((reqd_work_group_size(2, 2, 1))) kernel void paint(read_only image2d_t in, \
         sampler_t how, write_only image2d_t out) {\n\
         int2 at = (int2)(get_global_id(0), get_global_id(1)); \
         write_imagef(out, at, read_imagef(in, how, at)); }\n\
         kernel void quiet() {}",
    );
    project.kernlit("new src/mix.cl").expect(1, "GAIN");
    project
        .kernlit("new src/mix.cl --build-options -DGAIN=3")
        .expect(0, "src/mix_test.cl, with 3 cases");
    insta::assert_snapshot!(project.read("src/mix_test.cl"));
    project.reported("run src").expect(&[
        (Fail, "no expected values"),
        (Fail, "no expected values"),
        (Fail, "did not print"),
    ]);
    project
        .reported("run src --bless")
        .expect(&[(Pass, ""), (Pass, ""), (Fail, "")]);
    let blessed = project.read("src/mix_test.cl");
    project
        .kernlit("new src/mix.cl")
        .expect(2, "never overwritten");
    assert_eq!(project.read("src/mix_test.cl"), blessed);
}

/// Each has the shape of some application's kernels, and a `+` whose change must show.
const KERNELS: &str = r#"
typedef struct { int count; float gain; struct { int row_stride, offset; } layout; } options;
struct block { float scale; uchar q[4]; };
kernel void by_struct(options o, global const struct block *b, global float *v) {
    int i = get_global_id(0);
    if (i < o.count) v[o.layout.offset + i * o.layout.row_stride] = o.gain /**/+ b[i].scale;
}
kernel void rows(global const void *src, ulong offset0, global float *dst, int ne00, ulong nb01,
                 float eps) {
    global const float *x = (global const float *)((global const char *)src + offset0
                                                   + get_global_id(0) * nb01);
    float sum = eps;
    for (int k = 0; k < ne00; k++) sum = sum /**/+ x[k];
    dst[get_global_id(0)] = sum;
}
kernel void plane(global const uchar *src, int src_step, int src_offset, global uchar *dst,
                  int dst_step, int rows, int cols) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < cols && y < rows) dst[y * dst_step + x] = 9 /**/+ src[y * src_step + src_offset + x];
}
kernel void scatter(global const int *to, global const float *a, global const float *b,
                    global float *out) {
    int i = get_global_id(0);
    out[to[i]] = a[i] /**/+ b[i];
}
kernel void levels(read_only image2d_t in, write_only image2d_t out, uint bias) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(out, at, (read_imageui(in, at) /**/+ bias) & 255);
}
"#;

fn assert_blessed_skeletons_catch_a_changed_sign(project: &Project) {
    project.write("src/all.cl", KERNELS);
    project
        .kernlit("new src/all.cl -o tests")
        .expect(0, "with 5 cases");
    let blessed = project.reported("run tests --bless --deny-warnings");
    assert_eq!(blessed.statuses(), [Pass; 5], "{}", blessed.text);
    assert_eq!(
        project.reported("run tests --sanitize").statuses(),
        [Pass; 5]
    );
    project.write("src/all.cl", KERNELS.replace("/**/+", "-"));
    project
        .reported("run tests")
        .expect(&[(Fail, "expected"); 5]);
}

#[test]
fn a_skeleton_is_blessed_at_once_and_then_catches_a_changed_sign() {
    assert_blessed_skeletons_catch_a_changed_sign(&Project::new());
}

#[test]
fn a_skeleton_is_blessed_at_once_on_intel_s_runtime(intel: Intel) {
    assert_blessed_skeletons_catch_a_changed_sign(&Project::on(&[&intel]));
}

#[test]
fn each_chosen_kernel_gets_a_file_of_its_own_with_only_its_structs() {
    let project = Project::new();
    project.write("my src/all.cl", KERNELS);
    for kernel in ["by_struct", "rows"] {
        let said = project.shell(&format!(
            "kernlit new 'my src/all.cl' --kernel {kernel} -o t/cl"
        ));
        said.expect(0, &format!("wrote t/cl/all_{kernel}_test.cl, with 1 case"));
    }
    let by_struct = project.read("t/cl/all_by_struct_test.cl");
    assert_contains(
        &by_struct,
        "sources: \"../../my src/all.cl\"\nstructs: options block\n",
    );
    assert_contains(&by_struct, ", .layout.row_stride = ");
    assert!(!project.read("t/cl/all_rows_test.cl").contains("structs"));
    project.reported("run t --bless").expect(&[(Pass, ""); 2]);
}

#[test]
fn the_skeleton_keeps_what_the_source_needs_to_build() {
    let project = Project::new();
    let strings = "auto one = R\"(kernel void one(global T *v) { *v = SIX * SEVEN; })\";\n\
                   auto two = R\"(wrong)\";";
    project
        .write("src/types.h", "#include \"seven.h\"\ntypedef int T;")
        .write("src/k.cpp", strings)
        .write("made/seven.h", "#define SEVEN 7");
    project
        .kernlit("new src/types.h src/k.cpp::one -DSIX=6 -I made -o tests")
        .expect(0, "tests/k_one_test.cl");
    project
        .shell("cd tests && kernlit run --bless .")
        .expect(0, "1 pass");
    assert_contains(&project.read("tests/k_one_test.cl"), "int[1] 42\n");
}

#[test]
fn a_missing_kernel_is_explained_and_nothing_is_written() {
    let project = Project::new();
    project
        .write(
            "hidden.cl",
            format!("#ifdef SHOWN\n{STORE}\n#endif\nvoid f(void) {{}}"),
        )
        .write("a.cl", STORE);
    for (line, words) in [
        ("hidden.cl", "--build-options -DNAME"),
        ("a.cl --kernel stroe", "did you mean `store`?"),
        ("a.cl --kernel other", "it has store; if an #if hides it"),
    ] {
        project
            .kernlit(&format!("new {line} -o tests"))
            .expect(1, words);
    }
    assert!(!project.path("tests").exists());
}

#[test]
fn a_skeleton_for_a_matrix_kernel_stays_within_its_buffers() {
    let project = Project::new();
    project.write(
        "flip.cl",
        "kernel void flip(global const int *in, global int *out, int n) { \
        int x = get_global_id(0), y = get_global_id(1); out[x * n + y] = in[y * n + x]; }",
    );
    project
        .shell("kernlit new flip.cl && kernlit run --sanitize --bless flip_test.cl")
        .expect(0, "1 pass");
}

#[test]
fn a_dimension_that_only_numbers_the_groups_has_one_item_in_each() {
    let source = "kernel void rows(global const float *in, global float *out, int width) {
        int at = get_group_id(1) * width + get_local_id(0);
        out[at] = -in[at];
    }";
    let project = Project::new();
    project
        .write("a.cl", source)
        .kernlit("new a.cl")
        .expect(0, "--sanitize --bless");
    let local = Regex::new(r"\nlocal_size: \d+ 1\n").unwrap();
    assert!(local.is_match(&project.read("a_test.cl")));
    project
        .kernlit("run --sanitize --bless a_test.cl")
        .expect(0, "1 pass");
}

#[test]
fn a_kernel_that_is_clean_only_in_groups_of_one_is_named() {
    let source = "kernel void turn(global const float *in, global float *out) {
        local float row[64];
        int item = get_local_id(0);
        row[item] = in[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = row[(item + 1) % get_local_size(0)];
    }";
    let project = Project::new();
    project.write(
        "racy.cl",
        source.replace("barrier(CLK_LOCAL_MEM_FENCE);", ""),
    );
    project
        .kernlit("new racy.cl")
        .expect(0, "each group has one work-item");
    let said = project.write("right.cl", source).kernlit("new right.cl");
    said.expect(0, "100% of its lines run");
    assert!(!said.text.contains("one work-item"), "{}", said.text);
}

#[test]
fn a_faulty_kernel_does_not_run_where_the_sanitizer_cannot_guard_it(intel: Intel) {
    let source = "kernel void k(global const int *in, global int *out) {
        int before = in[-1];
        ({ barrier(CLK_GLOBAL_MEM_FENCE); });
        out[get_global_id(0)] = before + in[0];
    }";
    let project = Project::on(&[&intel]);
    let said = project.write("k.cl", source).kernlit("new k.cl");
    said.expect(0, "in a rehearsal, and the sanitizer cannot rule that out");
}

#[test]
fn inputs_are_narrowed_until_their_conversion_is_defined() {
    let source = "kernel void k(global const float *in, global uchar *out) {
        out[get_global_id(0)] = in[get_global_id(0)] * 255.0f;
    }";
    let project = Project::new();
    let said = project.write("k.cl", source).kernlit("new k.cl");
    said.expect(0, "100% of its lines run");
    let blessed = project.kernlit("run --sanitize --bless k_test.cl");
    blessed.expect(0, "");
}

#[test]
fn names_and_options_that_mean_something_in_a_header_stay_text() {
    let project = Project::new();
    project.write(
        "k.clc",
        "typedef struct { int höhe; } maß; typedef struct { int a$; } b$;
        kernel void null(global T *größe, int $n, maß m, b$ b) { größe[get_global_id(0)] += $n + m.höhe + b.a$; }
        kernel void NULL_(global int *unwritten) { unwritten[get_global_id(0)] = 1; }",
    );
    project
        .kernlit("new k.clc --build-options -DT=unsigned/**/int")
        .expect(0, "2 cases");
    project
        .kernlit("run --bless --deny-warnings k_test.cl")
        .expect(0, "2 pass");
    assert_contains(&project.read("k_test.cl"), "arg_out: größe buffer uint");
}

#[test]
fn a_pointer_to_an_array_gets_a_test_that_can_be_blessed() {
    let source = "kernel void k(global float (*m)[3], global const short (*n)[2][2], global int *o) \
        { int i = get_global_id(0); m[i][1] = 1; o[i] = n[i][1][1]; }";
    let project = Project::new();
    project
        .write("a.cl", source)
        .kernlit("new a.cl")
        .expect(0, "1 case");
    project
        .kernlit("run --sanitize --bless a_test.cl")
        .expect(0, "1 pass");
}

/// Each `/*A>B*/` marks a planted bug, which puts B in place of the A that follows.
const DEMANDING: &str = r#"
typedef struct { half scale; uchar codes[6]; } pack;
kernel void packed(global const void *packs, ulong skip, ulong pitch, global const float *x,
                   global float *out, int length) {
    int row = get_global_id(0);
    global const pack *own = (global const pack *)((global const char *)packs /*+ skip>*/+ skip + row * pitch);
    float sum = 0;
    for (int b = 0; b < length / 96; b++)
        sum += vload_half(0, (global const half *)(own + b)) * own[b].codes[b % 6] * x[/*b * 96>0*/b * 96];
    out[row] = sum;
}
kernel void tiled(global const float *in, global float *out, int count, int negate) {
    local float tile[32];
    int own = get_local_id(0), at = /*get_global_id>get_local_id*/get_global_id(0);
    tile[own] = at < count ? in[at] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    float value = tile[31 - own];
    if (negate == 40) value = /*-value>value*/-value;
    else value += /*1>2*/1;
    if (at /*<><=*/< count) out[at] = value;
}
constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
kernel void graded(read_only image2d_t in, write_only image2d_t out, int width, int height,
                   global const float *table, float4 gain) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= /*width>height*/width || y >= height) return;
    float4 pixel = read_imagef(in, edge, (int2)(x, y));
    pixel.x = table[clamp((int)(pixel.x * 500), 0, 499)] * gain./*y>z*/y;
    write_imagef(out, (int2)(x, y), pixel);
}
"#;

#[test]
fn the_search_finds_blocks_tiles_tables_and_modes_and_catches_each_planted_bug() {
    let project = Project::new();
    project.write("k.clc", DEMANDING);
    let said = project.shell("kernlit new k.clc -o t && kernlit new k.clc -o u");
    for kernel in ["packed", "tiled", "graded"] {
        said.expect(
            0,
            &format!("{kernel}: 100% of its lines run, and 100% of its"),
        );
    }
    let test = project.read("t/k_test.cl");
    assert_eq!(test, project.read("u/k_test.cl"));
    for part in ["packs buffer pack[", "local_size: 32\n", "name: tiled 2\n"] {
        assert_contains(&test, part);
    }
    project
        .kernlit("run t --sanitize --bless --deny-warnings")
        .expect(0, "OK");
    let bugs = Regex::new(r"/\*(.[^>]*)>(.*?)\*/").unwrap();
    assert_eq!(bugs.find_iter(DEMANDING).count(), 8);
    for bug in bugs.captures_iter(DEMANDING) {
        let right = format!("{}{}", &bug[0], &bug[1]);
        project.write("k.clc", DEMANDING.replace(&right, &bug[2]));
        let said = project.kernlit("run t");
        assert_eq!(said.code, 1, "it misses {right}");
        assert!(!said.text.contains("build failed"), "{}", said.text);
    }
}

#[test]
fn a_group_holds_whole_sub_groups_of_the_required_size(intel: Intel) {
    let project = Project::on(&[&intel]);
    project.write(
        "k.clc",
        "__attribute__((intel_reqd_sub_group_size(32))) \
        kernel void k(global int *out) { out[get_global_id(0)] = get_local_id(0); }",
    );
    project.kernlit("new k.clc").expect(0, "100% of its lines");
    assert_contains(&project.read("k_test.cl"), "local_size: 32\n");
}

#[test]
fn a_kernel_without_a_clean_case_is_named_in_the_output_and_in_the_file() {
    let project = Project::new();
    project.write(
        "k.clc",
        "kernel void endless(global int *out) { for (;;) out[0]++; }
        kernel void before(global const int *in, global int *out) { out[0] = in[-1]; }
        kernel void idle(global const int *in, global int *out, uint n) { if (n < 0) *out = *in; }
        kernel void both(global int *out, int n) { out[-1] = 1; *out = 1 / (n - n); }
        kernel void jumps(global int *out) { again: if (++*out < 9) goto again; }
        kernel void partly(global int *out, uint n) { *out = n; if (n < 0) *out = 1; }",
    );
    let (said, test) = (project.kernlit("new k.clc"), project.read("k_test.cl"));
    for (kernel, reason) in [
        ("endless", "it runs too long"),
        ("before", "reads out of bounds"),
        ("idle", "it writes nothing that follows"),
        ("both", "it divides by zero"),
        ("jumps", "it has a `goto`"),
    ] {
        said.expect(0, &format!("{kernel}: no clean case was found"));
        said.expect(0, reason);
    }
    said.expect(0, "k.clc:6: the condition of `if` was never true");
    assert_eq!(test.matches("# no clean case was found").count(), 5);
}

#[test]
fn each_source_of_a_folder_gets_a_test_and_a_broken_one_stops_no_other() {
    let project = Project::new();
    project
        .write("src/a.cl", STORE)
        .write("src/broken.cl", "kernel void k() { wrong; }")
        .write("src/helpers.cl", "int one(void) { return 1; }")
        .write("src/in depth/b.clc", STORE)
        .write("src/kept.cl", STORE)
        .write("src/notes.txt", STORE)
        .write("t/kept_test.cl", "mine");
    let said = project.kernlit("new src -o t");
    for words in [
        "broken.cl: the build failed",
        "passed over src/helpers.cl: it has no kernel",
        "passed over src/kept.cl: its test exists",
        "wrote 2 of 5 tests, for 2 kernels",
    ] {
        said.expect(1, words);
    }
    assert_eq!(project.read("t/kept_test.cl"), "mine");
    project
        .shell("kernlit run --bless t/a_test.cl 't/in depth/b_test.cl'")
        .expect(0, "2 pass");
    project
        .kernlit("new src src/a.cl")
        .expect(2, "a folder cannot be given with a file");
    project
        .shell("kernlit new 't/in depth'")
        .expect(2, "it has no source");
}

#[test]
fn sources_that_would_share_a_test_get_one_each_also_through_a_link() {
    let project = Project::new();
    for path in ["a/k.cl", "a/k.ocl", "a/k_2.cl", "b/k.cl", "apart/far.cl"] {
        project.write(path, STORE);
    }
    project
        .shell("ln -s ../apart b/linked && kernlit new a b a -o out")
        .expect(0, "wrote 5 of 5 tests");
    for (test, source) in [
        ("k", "a/k.cl"),
        ("k_2", "a/k_2.cl"),
        ("k_3", "a/k.ocl"),
        ("k_4", "b/k.cl"),
        ("linked/far", "far.cl"),
    ] {
        assert_contains(&project.read(&format!("out/{test}_test.cl")), source);
    }
}

#[test]
fn a_tolerance_leaves_room_for_sums_that_cancel_but_hides_no_small_value() {
    let source = "
        kernel void mixed(global const float *in, global float *out) {
            int i = get_global_id(0); out[i] = i % 8 ? in[i] * 1e6f : in[i] * 0.5f; }
        kernel void masked(global const float *in, global float *out) {
            int i = get_global_id(0); out[i] = i % 8 ? -MAXFLOAT : 750 + in[i] * 0.5f; }
        kernel void cancels(global const float *in, global float *out) {
            int i = get_global_id(0); float x = in[i]; out[i] = i % 8 ? x + 3 : (x + 3) * 7 - 21 - x * 7; }";
    let project = Project::new();
    project
        .write("k.clc", source)
        .shell("kernlit new k.clc && kernlit run --bless --deny-warnings k_test.cl")
        .expect(0, "3 pass");
    let changed = source
        .replace("0.5f", "0")
        .replace("(x + 3) * 7 - 21 - x * 7", "0");
    project
        .write("k.clc", changed)
        .reported("run k_test.cl")
        .expect(&[(Fail, "expected"), (Fail, "expected"), (Pass, "")]);
}

#[test]
fn no_data_that_was_not_rehearsed_reaches_a_loop_s_end_or_a_divisor() {
    let project = Project::new();
    project.write(
        "k.clc",
        "kernel void shifts(global const uint *in, global const uint *mask, global uint *out) {
            int i = get_global_id(0); volatile uint m = mask[i];
            while (!(m & 0x80000000u)) m <<= 1;
            out[i] = in[i] + m; }
        kernel void ratio(global const char *a, global const char *b, global int *out) {
            int i = get_global_id(0); if (b[i] == 0) out[-1] = 1; out[i] = a[i] / b[i]; }
        kernel void ignores(global const float *in, global const float *spare, global float *out) {
            int i = get_global_id(0); out[i] = in[i] > 0 ? in[i] : spare[i] * 0; }
        kernel void prints(int x) { printf(\"%d\", x); }",
    );
    project
        .kernlit("new k.clc")
        .expect(0, "it is not known whether any output follows `spare`")
        .expect(0, "it has no output, so it fails until `expect_stdout`");
    let test = project.read("k_test.cl");
    let drawn = Regex::new(r" (mask|b) buffer \S+ random|no clean case").unwrap();
    assert!(!drawn.is_match(&test), "{test}");
    project
        .kernlit("run --sanitize --bless k_test.cl")
        .expect(1, "3 pass");
}

#[test]
fn the_bounds_of_clamp_are_not_crossed() {
    let project = Project::new();
    let source = "kernel void k(global const int *x, global int *y, int high, int low) {
        y[get_global_id(0)] = clamp(x[get_global_id(0)], low, high); }";
    project.write("k.cl", source);
    project.kernlit("new k.cl").expect(0, "of its lines run");
    project.kernlit("run --sanitize --bless k_test.cl");
    project
        .kernlit("run --sanitize k_test.cl")
        .expect(0, "1 pass");
}

//! `kernlit new`.

use crate::support::*;
use kernlit::Status::*;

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
    assert_contains(
        &by_struct,
        "{ .count = 8, .gain = 2.0, .layout.row_stride = 8, .layout.offset = 0 }",
    );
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
    assert_contains(&project.read("tests/k_one_test.cl"), "int[global] 42 ");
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
        .shell("kernlit new flip.cl && kernlit run --bless flip_test.cl")
        .expect(0, "wrote 64 elements");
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
    assert_contains(
        &project.read("a_test.cl"),
        "global_size: 4 4\nlocal_size: 4 1\n",
    );
    project
        .kernlit("run --sanitize --bless a_test.cl")
        .expect(0, "1 pass");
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

//! The short forms of images, and the files that hold them.

use crate::support::*;
use kernlit::Status::*;
use png::{BitDepth, ColorType};
use std::fs;

/// Mirrors each row, and scales all channels by `gain`.
const MIRROR: &str =
    "kernel void mirror(read_only image2d_t in, write_only image2d_t out, float gain) {
    int x = get_global_id(0), y = get_global_id(1);
    const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE;
    int2 from = (int2)(get_image_width(in) - 1 - x, y);
    write_imagef(out, (int2)(x, y), gain * read_imagef(in, nearest, from)); }";

const CONFIG: &str = "[config]\nglobal_size: 2 1\narg_in: gain float 1\n";

/// A picture of two pixels in one row.
fn png(colour: ColorType, depth: BitDepth, samples: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 2, 1);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == ColorType::Indexed {
        encoder.set_palette(vec![1, 2, 3, 4, 5, 6]);
        encoder.set_trns(vec![9]);
    }
    encoder
        .write_header()
        .unwrap()
        .write_image_data(samples)
        .unwrap();
    bytes
}

fn case(input: &str, output: &str) -> String {
    format!("[test]\narg_in: in image {input}\narg_out: out image {output}\n")
}

#[test]
fn every_kind_of_png_gives_its_own_samples() {
    use {BitDepth::*, ColorType::*};
    let kinds: [(_, _, &[u8], _, _); 11] = [
        (
            Rgba,
            Eight,
            &[1, 2, 3, 4, 5, 6, 7, 8],
            "",
            "5 6 7 8 1 2 3 4",
        ),
        (Rgb, Eight, &[1, 2, 3, 4, 5, 6], "", "4 5 6 255 1 2 3 255"),
        (
            Rgb,
            Eight,
            &[1, 2, 3, 4, 5, 6],
            "bgra8",
            "6 5 4 255 3 2 1 255",
        ),
        (
            Rgb,
            Sixteen,
            &[1, 0, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6],
            "",
            "4 5 6 65535 256 2 3 65535",
        ),
        (Grayscale, Eight, &[1, 2], "", "2 1"),
        (Grayscale, One, &[0x80], "", "0 1"),
        (Grayscale, Two, &[0xb0], "rgba8", "3 3 3 255 2 2 2 255"),
        (Grayscale, Four, &[0x3f], "", "15 3"),
        (Grayscale, Eight, &[1, 2], "rgba8", "2 2 2 255 1 1 1 255"),
        (GrayscaleAlpha, Eight, &[1, 2, 3, 4], "", "3 3 3 4 1 1 1 2"),
        (Indexed, Eight, &[0, 1], "", "4 5 6 255 1 2 3 9"),
    ];
    let (project, mut header) = (Project::new(), CONFIG.to_owned());
    for (number, (colour, depth, samples, format, expected)) in kinds.into_iter().enumerate() {
        project.write(&format!("{number}.PNG"), png(colour, depth, samples));
        header += &case(
            &format!("{format} file {number}.PNG"),
            &format!("like in {expected}"),
        );
    }
    project.run(&header, MIRROR, "").expect(&[(Pass, ""); 11]);
}

#[test]
fn a_file_that_does_not_fit_its_image_says_why() {
    let project = Project::new();
    let whole = png(ColorType::Rgb, BitDepth::Eight, &[1, 2, 3, 4, 5, 6]);
    project
        .write("a.png", &whole)
        .write("cut.png", &whole[..45])
        .write("text.png", "hello");
    let long_form = "uchar4 file a.png image_type 2d image_width 2 image_height 1 \
        image_channel_order RGBA image_channel_data_type UNORM_INT8";
    let inputs = [
        (
            "rgba8 3x1 file a.png",
            "the PNG is 2x1 pixels, but the image is 3x1",
        ),
        (
            "rgba16 file a.png",
            "the PNG has 8 bits for each channel, but the image has 16",
        ),
        ("rgba32f file a.png", "use a .npy file"),
        ("r8 file a.png", "has colour"),
        ("file cut.png", "it is damaged"),
        ("file text.png", "this is no PNG"),
        ("file none.png", "none.png: this file is missing"),
        (
            long_form,
            "A PNG is decoded only for an image in a short form",
        ),
    ];
    let cases = inputs.map(|(input, _)| case(input, "like in repeat 0"));
    let ran = project.run(&(CONFIG.to_owned() + &cases.concat()), MIRROR, "");
    ran.expect(&inputs.map(|(_, words)| (Error, words)));
}

#[test]
fn a_png_that_is_given_to_a_buffer_stays_raw_bytes() {
    let (project, bytes) = (
        Project::new(),
        png(ColorType::Grayscale, BitDepth::Eight, &[1, 2]),
    );
    let header = format!(
        "[test]\narg_in: in buffer uchar[{}] file a.png\narg_out: out buffer char[1] text \"P\"",
        bytes.len()
    );
    let source = "kernel void k(global const uchar *in, global char *out) { *out = in[1]; }";
    project
        .write("a.png", bytes)
        .run(&header, source, "")
        .expect(&[(Pass, "")]);
}

#[test]
fn formulas_read_pixels_by_their_coordinates() {
    let header = [
        "[config]\nglobal_size: 3 2\narg_in: gain float 1\nlet: w = 3\n".into(),
        case(
            "rgba8 3x2 random",
            "like in expr in[2 - pixel_x, pixel_y, channel]",
        ),
        case(
            "r32f (w)x2 expr 10 * pixel_y + pixel_x + pixel_z",
            "like in 2 1 0 12 11 10",
        ),
        case(
            "rgba32f 3x2 random",
            "r32f like in expr in[2 - pixel_x, pixel_y, 0]",
        ),
        case("r16 3x2 random", "like in expr in[pixel_x, pixel_y]"),
        case(
            "rgba8 3x2 random",
            "like in expr in[3 - pixel_x, pixel_y, channel]",
        ),
        case("rgba8 3x2 random", "like in expr in[pixel_x, pixel_y]"),
    ];
    Project::new().run(&header.concat(), MIRROR, "").expect(&[
        (Pass, ""),
        (Pass, ""),
        (Pass, ""),
        (Fail, "out[x=0, y=0] channel R"),
        (Error, "index 3 is out of range: `in` has 3 pixels along x"),
        (Error, "is read as `in[x, y, channel]`"),
    ]);
}

#[test]
fn blessing_writes_files_that_read_back_as_the_same_image() {
    let project = Project::new();
    project.write(
        "in.png",
        png(ColorType::Rgb, BitDepth::Eight, &[1, 2, 3, 4, 5, 6]),
    );
    let first = [
        case("file in.png", "file a.png"),
        case("r16 2x1 300 7", "like in file b.png"),
        case("bgra8 2x1 1 2 3 4 5 6 7 8", "like in file c.png"),
        case("rgba32f 2x1 1 2 3 4 5 6 7 8.5", "like in file d.npy"),
    ];
    let header = CONFIG.to_owned() + &first.concat();
    project
        .run(&header, MIRROR, "--bless")
        .expect(&[(Pass, ""); 4]);
    assert!(
        fs::read(project.path("a.png"))
            .unwrap()
            .starts_with(b"\x89PNG")
    );
    let halved = header.replace("float 1", "float 0.5");
    project
        .run(&halved, MIRROR, "")
        .expect(&[(Fail, "2 of 2 pixels differ"); 4]);
    let back = [
        case("file a.png", "like in file in.png"),
        case("file b.png", "r16 2x1 300 7"),
        case("file c.png", "rgba8 2x1 3 2 1 4 7 6 5 8"),
        case("file d.npy", "rgba32f 2x1 1 2 3 4 5 6 7 8.5"),
    ];
    project
        .run(&(CONFIG.to_owned() + &back.concat()), MIRROR, "")
        .expect(&[(Pass, ""); 4]);
}

#[test]
fn launches_share_a_named_image() {
    let case = |size: &str| {
        format!(
            "[test]\nbuffer: a image rgba8 2x1 random\nbuffer: b image like a
             check: final(b)[0, 0, 3] == initial(a)[1, 0, 3]
             [launch]\nglobal_size: {size}\narg_in: in @a\narg_in: out @b
             [launch]\narg_in: in @b\narg_out: out image like in expr initial(a)[i]\n"
        )
    };
    let header = [CONFIG.into(), case("2 1"), case("1 1")];
    for flags in ["", "--sanitize"] {
        let ran = Project::new().run(&header.concat(), MIRROR, flags);
        ran.expect(&[(Pass, ""), (Fail, "1 of 2 pixels never written")]);
    }
}

#[test]
fn a_short_form_that_gives_no_image_is_a_mistake() {
    let project = Project::new();
    for (input, output, words) in [
        ("like out random", "like in repeat 0", "like each other"),
        ("like gain random", "r8 1x1 0", "`gain` is not an image"),
        (
            "like other random",
            "r8 1x1 0",
            "this case has no image `other`",
        ),
        ("rgb8 2x1 random", "r8 1x1 0", "did you mean `rgba8`?"),
        ("rgba8 2x0 random", "r8 1x1 0", "a size above 0"),
        ("r8 2x2 1 2 3", "r8 1x1 0", "takes 4 values"),
    ] {
        project.write(
            "a.cl",
            test_file(&(CONFIG.to_owned() + &case(input, output)), MIRROR),
        );
        project.kernlit("check a.cl").expect(1, words);
    }
}

#[test]
fn an_array_file_keeps_the_axes_of_its_image() {
    let project = Project::new();
    let line =
        "kernel void k(write_only image1d_t out) { write_imagef(out, (int)get_global_id(0), 2); }";
    for (flags, output) in [("--bless", "r32f 8 file"), ("", "file")] {
        let header = format!("[test]\nglobal_size: 8\narg_out: out image {output} line.npy");
        project.run(&header, line, flags).expect(&[(Pass, "")]);
    }
    let plane = "kernel void k(write_only image2d_t out) {
        write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), 2); }";
    let header = |size: &str| {
        format!("[test]\nglobal_size: {size}\narg_out: out image r32f {size} file a.npy")
    };
    project
        .run(&header("3x2"), plane, "--bless")
        .expect(&[(Pass, "")]);
    project
        .run(&header("2x3"), plane, "")
        .expect(&[(Error, "the height comes before the width")]);
}

/// No driver that the tests have lists fewer formats for `read_write`, so the shim refuses the
/// query for that list.
#[test]
fn a_read_write_image_needs_its_format_in_a_list_of_its_own() {
    let header = "[config]\nbuild_options: -cl-std=CL3.0
        [test]\narg_in: picture image r32i 1x1 1\narg_out: picture image r32i 1x1 2
        [test]\nbuffer: kept image r32i 1x1 1\narg_out: picture @kept 2";
    let source = "kernel void k(read_write image2d_t picture) {
        write_imagei(picture, (int2)0, read_imagei(picture, (int2)0) + 1); }";
    Project::new()
        .run(header, source, "")
        .expect(&[(Pass, ""); 2]);
    let project = Project::new().with_fault("clGetSupportedImageFormats", .., Fault::Refuse(-30));
    let ran = project.run(header, source, "");
    ran.expect(&[(Skip, "of R SIGNED_INT32 as `read_write`"); 2]);
}

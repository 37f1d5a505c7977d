//! Rewrites the reads and writes of images.

use super::Rewriter;
use super::calls::in_passing;
use super::guards::{Touch, mode_of};
use super::origins::Traced;
use crate::findings::{Access, Channels, Usage};
use clc::tree::Expr;
use clc::types::{ImageShape, TypeKind};

impl Rewriter<'_> {
    /// It is `None` for a form that only an extension has, such as one with a level of detail.
    pub(super) fn image_call(
        &mut self,
        expr: &Expr,
        arguments: &[Expr],
        channels: Channels,
        access: Access,
    ) -> Option<String> {
        let TypeKind::Image(shape) = arguments.first()?.ty.kind else {
            return None;
        };
        let sampler = match (access, arguments) {
            (Access::Read, [_, sampler, _]) => Some(self.sampler_origin(sampler)),
            (Access::Read, [_, _]) | (Access::Write, [_, _, _]) => None,
            _ => return None,
        };
        self.map.uses.images = true;
        let prepared = self.prepare(arguments);
        let image = &prepared.arguments[0];
        let (at, axes) = (
            1 + usize::from(sampler.is_some()),
            shape.dimensions + usize::from(shape.has_layers),
        );
        let coordinate = match sampler {
            Some(_) => prepared.arguments[at].code.clone(),
            None => {
                let ty = ["int", "int2", "int4", "int4"][axes - 1];
                format!("({ty})({})", prepared.arguments[at].code)
            }
        };
        let mut checks = Vec::new();
        if let Some(taint) = self.taint(&arguments[at]) {
            let taint = format!("kernlit_among({taint}, KERNLIT_FIRST_LANES({axes}))");
            checks.push(self.use_of(expr.at, &taint, Usage::Address));
        }
        let mut touch = Touch::at(&image.code, &image.origin, mode_of(access));
        if access == Access::Write {
            self.give_value(&mut touch, &prepared.arguments[2].code, false);
        }
        checks.push(format!(
            "kernlit_pixel(kernlit, {}, {}, kernlit_widen({coordinate}), {}, {}, {}, {}, {})",
            image.origin,
            sampler.as_deref().unwrap_or("KERNLIT_NO_SAMPLER"),
            extent(image, shape, access),
            channels as u8,
            self.site(expr.at, access),
            touch.mode,
            touch.value,
        ));
        if access == Access::Write
            && let Some(taint) = self.taint(&arguments[2])
        {
            let kept = format!(
                "kernlit_among({taint}, KERNLIT_COMPONENTS({}))",
                image.origin
            );
            checks.push(in_passing(self.use_of(expr.at, &kept, Usage::Pixel)));
        }
        Some(self.call_if(expr, &prepared, &checks, access == Access::Read))
    }
}

/// The sizes along the axes that a coordinate must lie in, and their number.
fn extent(image: &Traced, shape: ImageShape, access: Access) -> String {
    let mut queries = ["width", "height", "depth"][..shape.dimensions].to_vec();
    // A read takes the nearest layer that there is.
    if shape.has_layers && access == Access::Write {
        queries.push("array_size");
    }
    let size = |axis: usize| match queries.get(axis) {
        // PoCL 3 has no `get_image_width` for an `image1d_buffer_t`.
        Some(_) if shape.dimensions == 1 && !shape.has_layers => {
            format!("(int)KERNLIT_PITCH({})", image.origin)
        }
        Some(query) => format!("(int)get_image_{query}({})", image.code),
        None => "1".into(),
    };
    let sizes = [size(0), size(1), size(2)].join(", ");
    format!("(int4)({sizes}, {})", queries.len())
}

//! Writes the types, buffers and images of a case.

use super::c_text::{self, Fields, braces};
use super::fixed::Need;
use super::writer::CWriter;
use crate::common::model::Shape;
use crate::common::model::transcript::{
    ImageFormat, NamedCode, TranscribedMemory, TranscribedOverlay,
};
use itertools::Itertools;
use kernlit_parser::{ImageKind, Type};

/// The last codes that every header of OpenCL 1.2 has a name for.
const LAST_NAMED_ORDER: u32 = 0x10bc;
const LAST_NAMED_CHANNEL_TYPE: u32 = 0x10de;

impl CWriter<'_> {
    /// The address of its `struct type`.
    pub fn type_of(&mut self, ty: &Type) -> String {
        if let Some((_, address)) = self.types.iter().find(|(known, _)| known == ty) {
            return address.clone();
        }
        let components = Vec::from_iter((0..ty.component_count()).map(|index| {
            let (place, name) = (
                ty.component(index),
                c_text::string(&ty.component_name(index)),
            );
            let scalar = place.scalar.name().to_uppercase();
            format!("{{{}, {scalar}, {name}}}", place.offset)
        }));
        let stem = format!("type_{}", c_text::word(&ty.to_string()));
        let fields = [
            ty.size().to_string(),
            format!("(const struct component[]){}", braces(&components)),
            components.len().to_string(),
            u8::from(matches!(ty, Type::Struct(_))).to_string(),
        ];
        let address = match ty {
            Type::Struct(_) => self.constant("struct type", &stem, &braces(&fields)),
            _ => {
                self.define_in_runner(&format!("const struct type {stem}"), &braces(&fields));
                format!("&{stem}")
            }
        };
        self.types.push((ty.clone(), address.clone()));
        address
    }

    /// A `struct memory` that starts with these `fields`.
    pub fn memory(&mut self, mut fields: Fields, name: &str, memory: &TranscribedMemory) -> String {
        let contents = (memory.contents.as_ref()).map(|bytes| self.data(name, &memory.ty, bytes));
        let image = (memory.image.as_ref()).map(|format| self.image(format, memory.along, None));
        fields.set("type", self.type_of(&memory.ty));
        fields.set("length", memory.length());
        fields
            .maybe("image", image)
            .maybe("contents", contents)
            .text()
    }

    /// The address of its `struct image`.
    pub fn overlay(&mut self, overlay: &TranscribedOverlay) -> String {
        self.needs.insert(Need::Overlays);
        let row_bytes = overlay.pitch * overlay.pixel_bytes as u64;
        self.image(&overlay.format, overlay.along, Some(row_bytes))
    }

    /// It has `row_bytes` if it is made from a buffer.
    fn image(&mut self, format: &ImageFormat, along: Shape, row_bytes: Option<u64>) -> String {
        self.needs.insert(Need::Images);
        let kind = match (format.kind, row_bytes) {
            (ImageKind::Line, Some(_)) => "1D_BUFFER".into(),
            (kind, _) => kind.name().to_uppercase(),
        };
        let flags = if format.is_written {
            "READ_WRITE"
        } else {
            "READ_ONLY"
        };
        let order = constant(&format.order, LAST_NAMED_ORDER);
        let channel_type = constant(&format.channel_type, LAST_NAMED_CHANNEL_TYPE);
        let mut fields = Fields::default();
        fields.set("type", format!("CL_MEM_OBJECT_IMAGE{kind}"));
        fields.set("flags", format!("CL_MEM_{flags}"));
        fields.set("format", format!("{{{order}, {channel_type}}}"));
        fields.set("extent", shape(along));
        fields.maybe(
            "row_bytes",
            row_bytes.filter(|_| format.kind != ImageKind::Line),
        );
        self.constant("struct image", "image", &fields.block())
    }
}

fn constant(NamedCode { name, code }: &NamedCode, last_named: u32) -> String {
    match *code <= last_named {
        true => format!("CL_{name}"),
        false => format!("{code:#X} /* CL_{name} */"),
    }
}

pub fn shape(along: Shape) -> String {
    let size = |&size: &u64| format!("{size}{}", if size > i64::MAX as u64 { "u" } else { "" });
    format!("{{{}}}", along.iter().map(size).join(", "))
}

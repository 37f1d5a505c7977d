//! Says which components of a pixel a pair of pictures shows, and what they are called.

use kernlit_parser::ImageSpec;

/// The components of a pixel that one pair of pictures shows.
#[derive(Clone)]
pub struct Channels {
    /// The places of those that give red, green and blue. A single one is drawn in grey.
    pub parts: Vec<usize>,
    /// The name of each component of the pixel.
    all_names: Vec<String>,
    /// Whether the image is meant for the eye, and so should keep its brightness.
    pub is_bytes: bool,
}

impl Channels {
    /// Those that make the colour of a pixel of `width` components.
    pub fn of_colour(spec: &ImageSpec, width: usize) -> Self {
        let letters = spec.channels();
        // A pixel's type only needs the right size, so its components need not be the channels.
        if letters.len() != width {
            return Channels {
                parts: (0..width.min(3)).collect(),
                all_names: (0..width).map(|part| format!("component {part}")).collect(),
                is_bytes: false,
            };
        }
        let mut parts = Vec::from_iter("RGB".chars().filter_map(|letter| letters.find(letter)));
        if parts.is_empty() {
            parts.push(0);
        }
        Channels {
            parts,
            all_names: letters.chars().map(String::from).collect(),
            is_bytes: spec.channel_type.name == "UNORM_INT8",
        }
    }

    pub fn only(&self, part: usize) -> Self {
        Channels {
            parts: vec![part],
            ..self.clone()
        }
    }

    pub fn first_left_out(&self) -> Option<usize> {
        (0..self.all_names.len()).find(|part| !self.parts.contains(part))
    }

    pub fn names(&self) -> Vec<String> {
        let name = |&part: &usize| self.all_names[part].clone();
        self.parts.iter().map(name).collect()
    }
}

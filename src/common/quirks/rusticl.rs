//! The quirks of Mesa's rusticl.

use crate::common::model::DeviceFacts;

/// It makes an image from a sub-buffer, but then refuses each launch that is given that image.
pub fn fails_on_images_of_sub_buffers(facts: &DeviceFacts) -> bool {
    facts.platform == "rusticl"
}

/// On the CPU it leaves a loop after 65,535 rounds, so an endless one seems to end.
pub fn ends_long_loops(facts: &DeviceFacts) -> bool {
    facts.platform == "rusticl" && facts.name.starts_with("llvmpipe")
}

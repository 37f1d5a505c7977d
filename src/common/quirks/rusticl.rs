//! The quirks of Mesa's rusticl.

use crate::common::model::DeviceFacts;

/// It makes an image from a sub-buffer, but then refuses each launch that is given that image.
pub fn fails_on_images_of_sub_buffers(facts: &DeviceFacts) -> bool {
    facts.platform == "rusticl"
}

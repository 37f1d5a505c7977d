//! The words for one image that a launch both reads and writes.

use super::Words;
use crate::common::model::SharedImage;

pub(super) fn words(shared: &SharedImage) -> Words {
    let (kernel, reader, writer) = (&shared.kernel, &shared.reader, &shared.writer);
    let message = format!(
        "`{kernel}` is given the same image as the read_only `{reader}` and as `{writer}`, \
         which it may write [races]"
    );
    Words::new(message).with_detail(&format!(
        "a device may cache what it reads, so what `{reader}` holds is undefined once `{writer}` \
         is written\n\
         give it two images, or one `read_write` parameter\n\
         if that is meant, add `allow: races({writer})` to the header"
    ))
}

//! The words for one faulty place.

use super::names::{copy, item, placed, verb};
use super::{meetings, memory, races, values};
use crate::common::model::SanitizerFault;
use crate::parent::judge::{TestText, Words};
use kernlit_parser::Check;
use kernlit_reports::text::counted;
use kernlit_sanitizer::{Fault, Problem};

/// What is said of one kind of fault.
#[derive(Default)]
pub struct Account {
    /// What the kernel does wrong, as the end of a sentence about it.
    pub headline: String,
    /// What the work-item does at the place, if that is no access.
    pub does: Option<&'static str>,
    /// Whole lines that follow the place.
    pub more: String,
}

impl Account {
    pub fn new(headline: impl Into<String>) -> Self {
        Account {
            headline: headline.into(),
            ..Account::default()
        }
    }

    pub fn doing(self, does: &'static str) -> Self {
        let does = Some(does);
        Account { does, ..self }
    }

    pub fn and(mut self, lines: impl AsRef<str>) -> Self {
        self.more += lines.as_ref().trim_end();
        self.more.push('\n');
        self
    }
}

pub fn fault(found: &SanitizerFault, text: &TestText) -> Words {
    let (fault, line) = (&found.fault, &found.fault.at.line);
    let (account, check) = (account(fault), fault.problem.check());
    let mut message = format!("`{}` {}", found.kernel, account.headline);
    let is_in_test = line.file == text.name();
    if !is_in_test {
        message += &format!(", at {}:{}", line.file, line.number);
    }
    if let Some(number) = found.launch {
        message += &format!(", in launch {number}");
    }
    let actor = match fault.problem {
        Problem::Race {
            is_by_copy: true, ..
        } => copy(&fault.item.group),
        _ => item(&fault.item),
    };
    let does = account.does.unwrap_or(verb(fault.access));
    let mut detail = placed(&format!("{actor} {does}"), &fault.at);
    for call in &fault.calls {
        detail += &placed("in a function that is called", call);
    }
    detail += &account.more;
    let when = match check {
        Check::Races => "if either order will do",
        _ => "if this does no harm",
    };
    let accepted = match (check, fault.problem.object()) {
        // These checks take only the names of objects.
        (Check::Align | Check::Uninit, None) => check.name().into(),
        _ => format!("{}({})", check.name(), fault.subject()),
    };
    detail += &format!("{when}, add `allow: {accepted}` to the header\n");
    let at_least = if fault.is_count_cut { "at least " } else { "" };
    detail += &format!("seen {at_least}{}", counted(fault.count as usize, "time"));
    if found.places_left_out > 0 {
        let more = counted(found.places_left_out, "more place");
        detail += &format!("\n\nthe sanitizer has found {more}");
    }
    Words {
        message: format!("{message} [{}]", check.name()),
        detail,
        line: is_in_test.then_some(line.number),
    }
}

fn account(fault: &Fault) -> Account {
    use Problem::*;
    let does = verb(fault.access);
    match &fault.problem {
        BadIndex {
            array,
            index,
            length,
            ..
        } => memory::bad_index(does, array, *index, *length),
        Outside {
            object,
            offset,
            size,
            object_bytes,
        } => memory::outside(does, object, *offset, *size, *object_bytes),
        Null(object) => memory::null(does, object.as_ref()),
        Stray => Account::new(format!(
            "{does} through a pointer that lies outside every object"
        )),
        OutsideImage {
            image,
            coordinate,
            extent,
        } => memory::outside_image(does, image, coordinate, extent),
        NotFinite { image, is_nan } => memory::not_finite(image, *is_nan),
        WrongSampler { image, misuse } => memory::wrong_sampler(image, *misuse),
        WrongChannels {
            image,
            actual,
            assumed,
        } => memory::wrong_channels(does, image, *actual, *assumed),
        Misaligned {
            object,
            offset,
            alignment,
        } => memory::misaligned(does, object, *offset, *alignment),
        Forbidden {
            object,
            offset,
            flag,
        } => memory::forbidden(does, object, *offset, *flag),
        Divergent { meeting, absent } => meetings::divergent(meeting, absent),
        Different {
            meeting,
            argument,
            own,
            other,
        } => meetings::different(meeting, *argument, *own, *other),
        NoSuchItem { meeting, id, count } => meetings::no_such_item(meeting, *id, *count),
        NotAwaited => meetings::not_awaited(),
        Race {
            object,
            offset,
            is_by_copy,
            other,
            kind,
        } => races::race(fault, object, *offset, *is_by_copy, other, *kind),
        LateWrite { object, offset } => races::late_write(object, *offset),
        Aliased {
            object,
            offset,
            other,
            is_of_image,
        } => races::aliased(object, *offset, other, *is_of_image),
        Unfenced {
            image,
            pixel,
            write,
        } => races::unfenced(image, *pixel, write),
        Unset {
            usage,
            lanes,
            source,
        } => values::unset(*usage, *lanes, source.as_deref()),
        BadDivision(operation) => values::bad_division(operation),
        BadConversion { bits, from, to } => values::bad_conversion(*bits, *from, *to),
        CrossedBounds => values::crossed_bounds(),
        WideFactor(operation) => values::wide_factor(operation),
        Overflow(operation) => values::overflow(operation),
    }
}

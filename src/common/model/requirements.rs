//! Whether a device meets what a header asks for, and which language version it gets.
//!
//! All of it follows from the device's facts, so the parent can skip a case without a worker.

use super::{DeviceFacts, SkipReason};
use kernlit_parser::{CaseSettings, DeviceNeeds, NonUniform, Version};

/// How a program is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Language {
    pub version: Version,
    /// Whether kernels built this way may have non-uniform groups.
    pub non_uniform: bool,
}

impl Language {
    /// The device's usual version, moved as far as the header needs and the device allows.
    pub fn choose(
        facts: &DeviceFacts,
        needs: &DeviceNeeds,
        wants_non_uniform: bool,
    ) -> Result<Self, SkipReason> {
        let ceiling = needs.clc_version_max.unwrap_or(Version(u8::MAX));
        let mut version = facts.language.min(ceiling);
        if let Some(floor) = needs.clc_version_min.filter(|floor| version < *floor) {
            SkipReason::unless(facts.all_languages.contains(&floor), || {
                format!(
                    "the test needs OpenCL C {floor}, and the device has {}",
                    facts.language
                )
            })?;
            version = floor;
        }
        if wants_non_uniform && version < Version(20) {
            let later = facts
                .all_languages
                .iter()
                .filter(|it| (Version(20)..=ceiling).contains(it));
            version = later.min().copied().unwrap_or(version);
        }
        Ok(Language {
            version,
            non_uniform: facts.non_uniform_groups && version >= Version(20),
        })
    }
}

/// Checks what holds for a whole file.
pub fn check_file(
    facts: &DeviceFacts,
    needs: &DeviceNeeds,
    is_spirv: bool,
) -> Result<(), SkipReason> {
    for (what, regex, name) in [
        ("platform", &needs.platform_regex, &facts.platform),
        ("device", &needs.device_regex, &facts.name),
    ] {
        if let Some(regex) = regex {
            SkipReason::unless(regex.is_match(name), || {
                format!("the {what} `{name}` does not match `{regex}`")
            })?;
        }
    }
    SkipReason::unless(facts.images.is_some() || !needs.image_support, || {
        "the device has no image support".into()
    })?;
    SkipReason::unless(facts.spirv || !is_spirv, || {
        "the device takes no SPIR-V".into()
    })?;
    Language::choose(facts, needs, false).map(drop)
}

/// Checks what one case needs beyond that.
pub fn check_case(
    facts: &DeviceFacts,
    needs: &DeviceNeeds,
    case: &CaseSettings,
    non_uniform: Option<NonUniform>,
) -> Result<(), SkipReason> {
    for name in case.device_extensions.iter() {
        SkipReason::unless(facts.extensions.contains(name), || {
            format!("the device lacks the extension {name}")
        })?;
    }
    for name in case.platform_extensions.iter() {
        SkipReason::unless(facts.platform_extensions.contains(name), || {
            format!("the platform lacks the extension {name}")
        })?;
    }
    // Features came with OpenCL 3.0. Before that, nothing was optional in this way.
    for name in case
        .device_features
        .iter()
        .filter(|_| facts.version >= Version(30))
    {
        let name = format!("__opencl_c_{}", name.trim_start_matches("__opencl_c_"));
        SkipReason::unless(facts.features.contains(&name), || {
            format!("the device lacks the feature {name}")
        })?;
    }
    if non_uniform == Some(NonUniform::Require) {
        SkipReason::unless(facts.non_uniform_groups, || {
            "the device has no non-uniform work-groups".into()
        })?;
        let language = Language::choose(facts, needs, true)?;
        SkipReason::unless(language.non_uniform, || {
            format!(
                "non-uniform work-groups need OpenCL C 2.0, and this file gets {}",
                language.version
            )
        })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn device(version: u8, language: u8, listed: &[u8]) -> DeviceFacts {
        let all_languages = listed.iter().copied().map(Version).collect();
        DeviceFacts {
            version: Version(version),
            language: Version(language),
            all_languages,
            ..Default::default()
        }
    }

    fn version(
        facts: &DeviceFacts,
        min: Option<u8>,
        max: Option<u8>,
        non_uniform: bool,
    ) -> Option<u8> {
        let needs = DeviceNeeds {
            clc_version_min: min.map(Version),
            clc_version_max: max.map(Version),
            ..Default::default()
        };
        Language::choose(facts, &needs, non_uniform)
            .ok()
            .map(|language| language.version.0)
    }

    #[test]
    fn the_language_is_lowered_to_the_maximum_and_raised_only_to_a_listed_minimum() {
        let modern = device(30, 12, &[10, 11, 12, 30]);
        assert_eq!(version(&modern, None, None, false), Some(12));
        assert_eq!(version(&modern, None, Some(11), false), Some(11));
        assert_eq!(version(&modern, Some(12), None, false), Some(12));
        assert_eq!(version(&modern, Some(20), None, false), None);
        assert_eq!(version(&modern, Some(30), None, false), Some(30));
        assert_eq!(version(&modern, None, None, true), Some(30));
        assert_eq!(version(&modern, None, Some(12), true), Some(12));
        assert_eq!(version(&device(12, 12, &[]), Some(30), None, false), None);
    }

    #[test]
    fn features_are_always_met_below_3_0() {
        let case = CaseSettings {
            device_features: ["int64".to_owned()].into(),
            ..Default::default()
        };
        let check = |facts: &DeviceFacts| check_case(facts, &DeviceNeeds::default(), &case, None);
        assert_eq!(check(&device(21, 20, &[])), Ok(()));
        assert_eq!(
            check(&device(30, 12, &[])).unwrap_err().0,
            "the device lacks the feature __opencl_c_int64"
        );
        assert_eq!(
            check(&DeviceFacts {
                features: vec!["__opencl_c_int64".into()],
                ..device(30, 12, &[])
            }),
            Ok(())
        );
    }

    #[test]
    fn an_extension_must_match_whole() {
        let case = CaseSettings {
            device_extensions: ["cl_khr_fp".to_owned()].into(),
            ..Default::default()
        };
        let facts = DeviceFacts {
            extensions: vec!["cl_khr_fp64".into()],
            ..Default::default()
        };
        assert!(check_case(&facts, &DeviceNeeds::default(), &case, None).is_err());
    }
}

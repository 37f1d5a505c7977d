//! Whether a device meets what a header asks for, and which language version it gets.
//!
//! All of it follows from the device's facts and the header, so the parent can skip a case without
//! a worker. A requirement is judged for the language and the options that the build really has.

use super::{DeviceFacts, SkipReason};
use clc::options::Options;
use kernlit_parser::{CaseSettings, DeviceNeeds, NonUniform, Version};

/// The versions of OpenCL C from before devices listed their own. There is no 2.1 or 2.2.
const EARLY_LANGUAGES: [Version; 4] = [Version(10), Version(11), Version(12), Version(20)];
const UNIFORM_GROUPS: &str = "-cl-uniform-work-group-size";
const FEATURE_PREFIX: &str = "__opencl_c_";

/// The optional features of OpenCL C 3.0 that are a fixed part of 2.0.
const PART_OF_2_0: [&str; 11] = [
    "3d_image_writes",
    "atomic_order_acq_rel",
    "atomic_order_seq_cst",
    "atomic_scope_all_devices",
    "atomic_scope_device",
    "device_enqueue",
    "generic_address_space",
    "pipes",
    "program_scope_global_variables",
    "read_write_images",
    "work_group_collective_functions",
];

/// How a program is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Language {
    pub version: Version,
    /// Whether the version comes from a `-cl-std` in the header's own options.
    pub is_stated: bool,
    /// Whether kernels built this way may have non-uniform groups.
    pub non_uniform: bool,
}

impl Language {
    /// The version in the header's `options`, or else the device's usual one, moved as far as the
    /// header needs and the device allows. `wants_later` asks for one that has features and
    /// non-uniform groups.
    pub fn choose(
        facts: &DeviceFacts,
        needs: &DeviceNeeds,
        options: &str,
        wants_later: bool,
    ) -> Result<Self, SkipReason> {
        let chosen = version_for(facts, needs, wants_later)?;
        let options = Options::new(options);
        let stated = options.language();
        // The compiler may ignore a value that names no version, and then builds as 1.x.
        let stated = stated.map(|name| version_named(name).unwrap_or(chosen.min(Version(12))));
        let version = stated.unwrap_or(chosen);
        Ok(Language {
            version,
            is_stated: stated.is_some(),
            non_uniform: facts.non_uniform_groups
                && version >= Version(20)
                && !options.has(UNIFORM_GROUPS),
        })
    }

    /// Whether a case needs a later version than its file's usual one, and can have it. Only then
    /// does it cost a build of its own.
    pub fn is_later_for(
        facts: &DeviceFacts,
        needs: &DeviceNeeds,
        options: &str,
        case: &CaseSettings,
        non_uniform: Option<NonUniform>,
    ) -> bool {
        let enough = if !case.device_features.is_empty() {
            Version(30)
        } else if non_uniform.is_some() {
            Version(20)
        } else {
            return false;
        };
        let choose = |wants_later| Language::choose(facts, needs, options, wants_later);
        match (choose(false), choose(true)) {
            (Ok(usual), Ok(later)) => usual.version < enough && usual != later,
            _ => false,
        }
    }
}

fn version_named(value: &str) -> Option<Version> {
    // Each version of C++ for OpenCL builds on one of OpenCL C.
    match value.to_ascii_uppercase().strip_prefix("CL")? {
        "C++" | "C++1.0" => Some(Version(20)),
        "C++2021" => Some(Version(30)),
        number => Version::parse(number),
    }
}

/// The versions that the device can build, from the oldest to the newest.
fn languages_of(facts: &DeviceFacts) -> Vec<Version> {
    let mut all = facts.all_languages.clone();
    if all.is_empty() {
        all.extend(EARLY_LANGUAGES);
        all.retain(|version| *version <= facts.language);
    }
    all.sort();
    all
}

/// It is always a version that the device has, so no `-cl-std` names one that does not exist.
fn version_for(
    facts: &DeviceFacts,
    needs: &DeviceNeeds,
    wants_later: bool,
) -> Result<Version, SkipReason> {
    let all = languages_of(facts);
    let newest_up_to = |limit: Version| {
        let limit = limit.min(needs.clc_version_max.unwrap_or(limit));
        let newest = all.iter().rfind(|version| **version <= limit);
        newest.copied().unwrap_or(Version(10))
    };
    let mut version = newest_up_to(facts.language);
    if let Some(floor) = needs.clc_version_min.filter(|floor| version < *floor) {
        SkipReason::unless(all.contains(&floor), || {
            let names: Vec<String> = all.iter().map(Version::to_string).collect();
            let names = names.join(", ");
            format!("the test needs OpenCL C {floor}, and the device has {names}")
        })?;
        version = floor;
    }
    let later = newest_up_to(Version(30));
    if wants_later && later >= Version(20) {
        version = version.max(later);
    }
    Ok(version)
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
    version_for(facts, needs, false).map(drop)
}

/// Checks what one case needs beyond that. `options` are the header's `build_options`.
pub fn check_case(
    facts: &DeviceFacts,
    needs: &DeviceNeeds,
    options: &str,
    case: &CaseSettings,
    non_uniform: Option<NonUniform>,
) -> Result<(), SkipReason> {
    for name in case.device_extensions.iter() {
        SkipReason::unless(lists(&facts.extensions, name), || {
            format!("the device lacks the extension {name}")
        })?;
    }
    for name in case.platform_extensions.iter() {
        SkipReason::unless(lists(&facts.platform_extensions, name), || {
            format!("the platform lacks the extension {name}")
        })?;
    }
    let wants_later = Language::is_later_for(facts, needs, options, case, non_uniform);
    let language = Language::choose(facts, needs, options, wants_later)?;
    for name in case.device_features.iter() {
        let name = name.to_ascii_lowercase();
        let name = name.trim_start_matches(FEATURE_PREFIX);
        check_feature(facts, language.version, name)?;
    }
    if non_uniform == Some(NonUniform::Require) {
        SkipReason::unless(facts.non_uniform_groups, || {
            "the device has no non-uniform work-groups".into()
        })?;
        SkipReason::unless(language.version >= Version(20), || {
            format!(
                "non-uniform work-groups need OpenCL C 2.0, and this file gets {}",
                language.version
            )
        })?;
        SkipReason::unless(language.non_uniform, || {
            format!("`{UNIFORM_GROUPS}` in `build_options` rules out non-uniform work-groups")
        })?;
    }
    Ok(())
}

/// Some names have capitals, as `cl_APPLE_gl_sharing` does, but no two differ only in those.
fn lists(offered: &[String], name: &str) -> bool {
    offered.iter().any(|it| it.eq_ignore_ascii_case(name))
}

/// `name` is in lower case and without its prefix. Devices list their features from OpenCL 3.0 on.
fn check_feature(facts: &DeviceFacts, language: Version, name: &str) -> Result<(), SkipReason> {
    let full_name = format!("{FEATURE_PREFIX}{name}");
    let is_offered = if facts.version >= Version(30) {
        lists(&facts.features, &full_name)
    } else {
        exists_before_3_0(facts, facts.language, name)
    };
    SkipReason::unless(is_offered, || {
        format!("the device lacks the feature {full_name}")
    })?;
    let is_usable = language >= Version(30) || exists_before_3_0(facts, language, name);
    SkipReason::unless(is_usable, || {
        format!("the feature {full_name} is no part of OpenCL C {language}, which this file gets")
    })
}

/// Whether an older language has, on this device, what OpenCL C 3.0 calls the feature `name`.
fn exists_before_3_0(facts: &DeviceFacts, language: Version, name: &str) -> bool {
    let has = |extension: &str| facts.extensions.iter().any(|name| name == extension);
    match name {
        "int64" => true,
        "fp16" => has("cl_khr_fp16"),
        "fp64" => has("cl_khr_fp64"),
        "images" | "read_write_images" | "3d_image_writes" if facts.images.is_none() => false,
        "images" => true,
        "3d_image_writes" if has("cl_khr_3d_image_writes") => true,
        "subgroups" => language >= Version(20) && has("cl_khr_subgroups"),
        _ => language >= Version(20) && PART_OF_2_0.contains(&name),
    }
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
        wants_later: bool,
    ) -> Option<u8> {
        let needs = DeviceNeeds {
            clc_version_min: min.map(Version),
            clc_version_max: max.map(Version),
            ..Default::default()
        };
        Language::choose(facts, &needs, "", wants_later)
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
    fn only_a_version_that_the_device_has_is_chosen() {
        let full = device(30, 30, &[30, 20, 12, 11, 10]);
        assert_eq!(version(&full, None, Some(22), false), Some(20));
        assert_eq!(version(&full, None, Some(15), true), Some(12));
        assert_eq!(version(&full, Some(21), Some(22), false), None);
        let without_2_0 = device(30, 30, &[10, 11, 12, 30]);
        assert_eq!(version(&without_2_0, None, Some(20), true), Some(12));
        assert_eq!(version(&device(21, 21, &[]), None, None, true), Some(20));
    }

    fn requiring(feature: &str) -> CaseSettings {
        CaseSettings {
            device_features: [feature.to_owned()].into(),
            ..Default::default()
        }
    }

    fn has_feature(facts: &DeviceFacts, options: &str, feature: &str) -> bool {
        let needs = DeviceNeeds::default();
        check_case(facts, &needs, options, &requiring(feature), None).is_ok()
    }

    #[test]
    fn a_device_below_3_0_has_the_features_of_its_language() {
        assert!(has_feature(&device(21, 20, &[]), "", "pipes"));
        assert!(!has_feature(&device(21, 20, &[]), "-cl-std=CL1.2", "pipes"));
        assert!(!has_feature(&device(12, 12, &[]), "", "pipes"));
        assert!(!has_feature(&device(12, 12, &[]), "", "fp64"));
        assert!(has_feature(&device(12, 12, &[]), "", "__opencl_c_int64"));
    }

    #[test]
    fn a_listed_feature_needs_a_language_that_has_it() {
        let facts = DeviceFacts {
            features: vec!["__opencl_c_int64".into(), "__opencl_c_pipes".into()],
            ..device(30, 12, &[10, 11, 12, 30])
        };
        assert!(has_feature(&facts, "", "pipes"));
        assert!(has_feature(&facts, "-cl-std=CLC++2021", "pipes"));
        assert!(!has_feature(&facts, "-cl-std=CL1.2", "pipes"));
        assert!(has_feature(&facts, "-cl-std=CL1.2", "int64"));
        assert!(!has_feature(&facts, "", "subgroups"));
    }

    #[test]
    fn a_case_gets_a_build_of_its_own_only_where_that_differs() {
        let is_later = |usual, options| {
            let facts = device(30, usual, &[12, 30]);
            let needs = DeviceNeeds::default();
            Language::is_later_for(&facts, &needs, options, &requiring("pipes"), None)
        };
        assert!(is_later(12, ""));
        assert!(!is_later(30, ""));
        assert!(!is_later(12, "-cl-std=CL1.2"));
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
        assert!(check_case(&facts, &DeviceNeeds::default(), "", &case, None).is_err());
    }
}

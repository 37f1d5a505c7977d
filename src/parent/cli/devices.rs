//! `kernlit devices`.
//!
//! It shows rejected devices too, each with its reason.

use super::outputs::Output;
use super::{Exit, console};
use crate::common::sys::files;
use crate::parent::client::StopFlag;
use crate::parent::config::{ConfigChoice, ConfigFile, DeviceLists, working_folder};
use crate::parent::devices::{Machine, slower_than_host};
use crate::parent::error::Error;
use crate::parent::settings::Settings;
use kernlit_reports::terminal::paint;
use kernlit_reports::{Device, Limits, Status, json, text};
use std::io;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// Time each allowed device against the host; scores are cached
    #[arg(long)]
    score: bool,
    /// Score, and measure again though scores are cached
    #[arg(long)]
    rescore: bool,
    /// Treat every device as allowed
    #[arg(long)]
    ignore_device_lists: bool,
    /// Write the devices as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigChoice,
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let config = ConfigFile::load(arguments.config.config.as_deref(), &working_folder()?)?;
    let mut lists = config.devices;
    if arguments.ignore_device_lists || config.run.devices.ignore_device_lists == Some(true) {
        lists = DeviceLists::default();
    }
    let mut json = None;
    if let Some(path) = &arguments.json {
        let config_path = config.path.as_deref();
        let settings = Settings::of_project(config_path);
        json = Some(Output::for_listing(path, config_path, settings.as_ref())?);
    }
    let mut machine = Machine::survey(&lists, stop);
    let is_scored = arguments.score || arguments.rescore;
    if is_scored {
        machine.score(arguments.rescore, stop);
    }
    let reports: Vec<Device> = machine.devices.iter().map(|it| it.report.clone()).collect();
    if let Some(Output { path, .. }) = &json {
        write_json(path, &reports).map_err(|error| Error::cannot("write", path, error))?;
    }
    machine.require_a_device()?;

    let descriptions: Vec<String> = reports.iter().map(describe).collect();
    console::print(&descriptions.join("\n"));
    if !machine.notes.is_empty() {
        console::print("\n");
    }
    for note in &machine.notes {
        console::print(&format!("note: {}\n", text::line(note)));
    }
    if is_scored {
        console::print(&score_table(&reports));
    }
    machine.warnings.extend(slower_than_host(&machine.devices));
    for warning in &machine.warnings {
        console::warning(warning);
    }
    Ok(Exit::SUCCESS)
}

fn write_json(path: &Path, devices: &[Device]) -> io::Result<()> {
    let mut bytes = Vec::new();
    json::write_devices(devices, &mut bytes)?;
    files::write(path, &bytes)
}

fn describe(device: &Device) -> String {
    let limits = device.limits.clone().unwrap_or_default();
    let units = text::counted(limits.compute_units as usize, "compute unit");
    let (opencl, language) = (&limits.opencl_version, &limits.opencl_c_version);
    let mut said = format!("{}\n", text::line(&device.name));
    let mut row = |name: &str, value: &str| said += &format!("  {name:<9}{}\n", text::line(value));
    row("platform", &device.platform);
    row("vendor", &device.vendor);
    row("driver", &device.driver_version);
    row("kind", &format!("{}, {units}", limits.kind));
    row("version", &format!("OpenCL {opencl}, OpenCL C {language}"));
    row("groups", &groups(&limits));
    row("memory", &memory(&limits));
    row("features", &features(&limits));

    said += "  ";
    said += &if device.allowed {
        paint(Status::Pass, "allowed")
    } else {
        paint(Status::Fail, "rejected")
    };
    if !device.reason.is_empty() {
        said += &format!(": {}", text::line(&device.reason));
    }
    said + "\n"
}

fn groups(limits: &Limits) -> String {
    let (items, [x, y, z]) = (limits.max_work_group_size, limits.max_work_item_sizes);
    format!("{items} items at most, {x} x {y} x {z} along the dimensions")
}

fn memory(limits: &Limits) -> String {
    format!(
        "{} local, {} global, {} in one buffer",
        in_units(limits.local_memory),
        in_units(limits.global_memory),
        in_units(limits.max_allocation)
    )
}

/// Such as `1.5 MiB`.
fn in_units(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    let amount = format!("{:.1}", bytes as f64 / (1u64 << (10 * power)) as f64);
    let unit = ["bytes", "KiB", "MiB", "GiB", "TiB"][power as usize];
    format!("{} {unit}", amount.trim_end_matches(".0"))
}

fn features(limits: &Limits) -> String {
    let yes_or_no = |has: bool| if has { "yes" } else { "no" };
    format!(
        "images {}, non-uniform groups {}, SPIR-V {}",
        yes_or_no(limits.images),
        yes_or_no(limits.non_uniform_groups),
        yes_or_no(limits.spirv)
    )
}

/// The fastest device comes first, and those without a score come last.
fn score_table(devices: &[Device]) -> String {
    let seconds = |device: &Device| device.score.map_or(f64::MAX, |score| score.seconds);
    let mut devices: Vec<&Device> = devices.iter().collect();
    devices.sort_by(|a, b| seconds(a).total_cmp(&seconds(b)));
    let row = |time: &str, speed: &str, name: &str| format!("{time:>12}  {speed:>10}  {name}\n");
    let mut table = format!("\n{}", row("workload", "vs. host", "device"));
    let mut has_estimate = false;
    for device in devices {
        let name = text::line(&device.name);
        let Some(score) = device.score else {
            let reason = text::line(device.no_score.as_deref().unwrap_or("rejected"));
            table += &row("no score", "", &format!("{name}: {reason}"));
            continue;
        };
        has_estimate |= score.estimated;
        let mark = if score.estimated { "~" } else { "" };
        let time = format!("{mark}{:.4} s", score.seconds);
        let speed = format!("{:.2}x", score.speed_relative_to_host);
        table += &row(&time, &speed, &name);
    }
    if has_estimate {
        table += "~ is an estimate from the part done in one second\n";
    }
    table
}

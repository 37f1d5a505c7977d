//! `kernlit devices`.

use super::{Exit, console};
use crate::common::sys::files;
use crate::parent::config::{ConfigChoice, ConfigFile, working_folder};
use crate::parent::error::Error;
use crate::parent::session::{self, Machine, StopFlag};
use kernlit_reports::terminal::paint;
use kernlit_reports::{Device, Status, json, text};
use std::path::PathBuf;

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
    let is_ignored =
        arguments.ignore_device_lists || config.run.devices.ignore_device_lists == Some(true);
    arguments.json.iter().try_for_each(|path| {
        files::check_writable(path).map_err(|error| Error::cannot("write", path, error))
    })?;
    let mut machine = Machine::survey(
        &if is_ignored {
            Default::default()
        } else {
            config.devices
        },
        false,
        stop,
    )?;
    let is_scored = arguments.score || arguments.rescore;
    if is_scored {
        session::score(&mut machine, arguments.rescore, stop);
    }
    let reports: Vec<Device> = machine
        .devices
        .iter()
        .map(|device| device.report.clone())
        .collect();
    if let Some(path) = &arguments.json {
        let mut bytes = Vec::new();
        json::write_devices(&reports, &mut bytes)
            .and_then(|()| files::write(path, &bytes))
            .map_err(|error| Error::cannot("write", path, error))?;
    }
    machine.require_a_device()?;
    console::print(&reports.iter().map(describe).collect::<Vec<_>>().join("\n"));
    if !machine.notes.is_empty() {
        console::print(&format!(
            "\n{}",
            machine
                .notes
                .iter()
                .map(|note| format!("note: {}\n", text::line(note)))
                .collect::<String>()
        ));
    }
    if is_scored {
        console::print(&score_table(&reports));
    }
    machine
        .warnings
        .iter()
        .chain(&session::slower_than_host(&machine.devices))
        .for_each(|warning| console::warning(warning));
    Ok(Exit::Success)
}

fn memory(bytes: u64) -> String {
    let unit = (bytes.max(1).ilog2() / 10).min(4);
    let amount = format!("{:.1}", bytes as f64 / (1u64 << (10 * unit)) as f64);
    format!(
        "{} {}",
        amount.trim_end_matches(".0"),
        ["bytes", "KiB", "MiB", "GiB", "TiB"][unit as usize]
    )
}

fn describe(device: &Device) -> String {
    let it = device.limits.clone().unwrap_or_default();
    let [x, y, z] = it.max_work_item_sizes;
    let yes_or_no = |has: bool| if has { "yes" } else { "no" };
    let verdict = if device.allowed {
        paint(Status::Pass, "allowed")
    } else {
        paint(Status::Fail, "rejected")
    };
    let rows = [
        ("platform", device.platform.clone()),
        ("vendor", device.vendor.clone()),
        ("driver", device.driver_version.clone()),
        (
            "kind",
            format!(
                "{}, {}",
                it.kind,
                text::counted(it.compute_units as usize, "compute unit")
            ),
        ),
        (
            "version",
            format!(
                "OpenCL {}, OpenCL C {}",
                it.opencl_version, it.opencl_c_version
            ),
        ),
        (
            "groups",
            format!(
                "{} items at most, {x} x {y} x {z} along the dimensions",
                it.max_work_group_size
            ),
        ),
        (
            "memory",
            format!(
                "{} local, {} global, {} in one buffer",
                memory(it.local_memory),
                memory(it.global_memory),
                memory(it.max_allocation)
            ),
        ),
        (
            "features",
            format!(
                "images {}, non-uniform groups {}, SPIR-V {}",
                yes_or_no(it.images),
                yes_or_no(it.non_uniform_groups),
                yes_or_no(it.spirv)
            ),
        ),
    ];
    let reason = if device.reason.is_empty() {
        String::new()
    } else {
        format!(": {}", text::line(&device.reason))
    };
    format!(
        "{}\n{}  {verdict}{reason}\n",
        text::line(&device.name),
        rows.map(|(name, value)| format!("  {name:<9}{}\n", text::line(&value)))
            .concat()
    )
}

fn score_table(devices: &[Device]) -> String {
    let mut devices: Vec<&Device> = devices.iter().collect();
    devices.sort_by(|a, b| {
        f64::total_cmp(
            &a.score.map_or(f64::MAX, |it| it.seconds),
            &b.score.map_or(f64::MAX, |it| it.seconds),
        )
    });
    let row = |device: &&Device| {
        let name = text::line(&device.name);
        match (device.score, &device.no_score) {
            (Some(score), _) => {
                let seconds = format!(
                    "{}{:.4} s",
                    if score.estimated { "~" } else { "" },
                    score.seconds
                );
                format!(
                    "{seconds:>12}  {:>9.2}x  {name}\n",
                    score.speed_relative_to_host
                )
            }
            (None, why) => format!(
                "{:>12}  {:>10}  {name}: {}\n",
                "no score",
                "",
                text::line(why.as_deref().unwrap_or("rejected"))
            ),
        }
    };
    let legend = devices
        .iter()
        .any(|it| it.score.is_some_and(|score| score.estimated))
        .then_some("~ is an estimate from the part done in one second\n");
    format!(
        "\n{:>12}  {:>10}  device\n{}{}",
        "workload",
        "vs. host",
        devices.iter().map(row).collect::<String>(),
        legend.unwrap_or_default()
    )
}

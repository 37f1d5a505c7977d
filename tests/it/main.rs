//! Drives the real command on real drivers.

mod bless;
mod commands;
mod cookbook;
mod data;
mod devices;
mod docs;
mod expectations;
mod farm;
mod faults;
mod files;
mod html;
mod piglit;
mod selftest;
mod sizes;
mod structs;
mod support;
mod verdicts;

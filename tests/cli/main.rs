//! From a user's file to a trace: scenarios, the lab and the command line.

mod blackboard;
mod built_in;
mod check;
mod compare;
mod drafts;
mod faults;
mod mistakes;
mod pictures;
mod programs;
mod run;
mod runner;
mod support;
mod sweep;

//! Hot reload, through real files. The schedule runs on the test clock; only noticing a save takes real time.

mod declarations;
mod fixture;
mod large;
mod revisions;
mod saving;
mod timing;

//! Every store against the one contract suite.

mod memory;

//! The integration tests, in one binary because each binary is slow to link.

mod support;

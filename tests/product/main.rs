//! The integration tests, in one binary because each binary is slow to link.

mod lesion_properties;
mod pytorch;
mod slices;
mod support;
mod window;

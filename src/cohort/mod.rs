//! Subjects, labels, splits and their checks.

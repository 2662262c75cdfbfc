//! The lesion model.

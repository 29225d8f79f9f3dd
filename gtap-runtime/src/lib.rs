//! Part of gtap.

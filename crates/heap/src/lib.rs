//! Allocates and collects Java objects.

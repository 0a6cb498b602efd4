//! The local dashboard. Every page is a view of `report`.

//! Prices, the reports in the terminal, and the dashboard.

mod pricing;

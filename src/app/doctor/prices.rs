//! Models that have no price.

use anyhow::Result;

use crate::ingest::Inputs;
use crate::os::Diagnostic;
use crate::present::format::counted;
use crate::pricing::Prices;
use crate::report;
use crate::store::Store;

pub fn findings(inputs: &Inputs, store: &Store) -> Result<Vec<Diagnostic>> {
    let file = inputs.home.config_file();
    let mut findings = Vec::new();
    for unpriced in report::unpriced_models(store, &Prices::new(&inputs.config))? {
        let name = match &unpriced.tier {
            Some(tier) => format!("{}, tier {tier}", unpriced.model),
            None => unpriced.model.clone(),
        };
        let requests = counted(unpriced.requests, "request");
        let line = &unpriced.line_to_add;
        findings.push(Diagnostic::problem(
            format!("{name} has no price, so the cost of {requests} is left out"),
            format!(
                "Run `argos prices update`, or add this under [prices] in {}: {line}",
                file.display()
            ),
        ));
    }
    Ok(findings)
}

//! The direction of imports: downwards between the layers, and never in a circle inside a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::UseTree;
use syn::visit::Visit;

/// From the lowest. A module imports only from layers before its own.
const LAYERS: [&[&str]; 9] = [
    &["os", "json", "event"],
    &["config", "project", "http", "source", "model"],
    &["privacy", "pricing"],
    &["agents", "store"],
    &["ingest", "report", "sinks"],
    &["team", "present"],
    &["app"],
    &["ui", "mcp"],
    &["cli"],
];

/// The names from the crate's root down to a module or an item.
type Names = Vec<String>;

/// Collects the paths that one file names, without those of its tests.
#[derive(Default)]
struct Paths(Vec<Names>);

impl Paths {
    fn add_tree(&mut self, mut names: Names, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => {
                names.push(path.ident.to_string());
                return self.add_tree(names, &path.tree);
            }
            UseTree::Group(group) => {
                for item in &group.items {
                    self.add_tree(names.clone(), item);
                }
                return;
            }
            UseTree::Name(name) => names.push(name.ident.to_string()),
            UseTree::Rename(rename) => names.push(rename.ident.to_string()),
            UseTree::Glob(_) => {}
        }
        self.0.push(names);
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names = path.segments.iter().map(|part| part.ident.to_string());
        self.0.push(names.collect());
        syn::visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

/// Each module, with all that it names in this crate.
fn imports() -> BTreeMap<Names, Vec<Names>> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut imports = BTreeMap::new();
    for file in walkdir::WalkDir::new(&src).min_depth(2) {
        let path = file.unwrap().into_path();
        let relative = path.strip_prefix(&src).unwrap().with_extension("");
        let parts = relative.iter().map(|part| part.to_str().unwrap());
        let module: Names = parts
            .filter(|&part| part != "mod")
            .map(Into::into)
            .collect();
        if path.extension() != Some("rs".as_ref()) || module.contains(&"tests".into()) {
            continue;
        }
        let mut paths = Paths::default();
        paths.visit_file(&syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap());
        let named = paths.0.iter().filter_map(|names| absolute(&module, names));
        imports.insert(module.clone(), named.collect());
    }
    imports
}

fn absolute(module: &[String], names: &[String]) -> Option<Names> {
    let steps_up = names.iter().take_while(|name| *name == "super").count();
    if steps_up > 0 {
        return Some([&module[..module.len() - steps_up], &names[steps_up..]].concat());
    }
    (names.first()? == "crate").then(|| names[1..].to_vec())
}

fn layer(module: &str) -> usize {
    let found = LAYERS.iter().position(|layer| layer.contains(&module));
    found.unwrap_or_else(|| panic!("{module} has no layer"))
}

#[test]
fn a_module_imports_only_from_lower_layers() {
    let mut upward = Vec::new();
    for (module, imports) in imports() {
        for import in imports {
            if import[0] != module[0] && layer(&import[0]) >= layer(&module[0]) {
                upward.push(format!("{} uses {}", module.join("::"), import.join("::")));
            }
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn the_parts_of_a_folder_import_each_other_in_no_circle() {
    let imports = imports();
    let mut needs: BTreeMap<&[String], BTreeSet<&[String]>> = BTreeMap::new();
    for (module, named) in &imports {
        for import in named {
            let shared = module.iter().zip(import).take_while(|(a, b)| a == b);
            let depth = shared.count() + 1;
            if let Some(part) = module.get(..depth)
                && let Some(other) = import.get(..depth)
                && imports.contains_key(other)
            {
                needs.entry(part).or_default().insert(other);
            }
        }
    }
    let mut in_circles = Vec::new();
    for &start in needs.keys() {
        let mut reached = BTreeSet::new();
        let mut next = Vec::from_iter(&needs[start]);
        while let Some(&part) = next.pop() {
            if reached.insert(part) {
                next.extend(needs.get(part).into_iter().flatten());
            }
        }
        if reached.contains(start) {
            in_circles.push(start.join("::"));
        }
    }
    assert!(in_circles.is_empty(), "{in_circles:#?}");
}

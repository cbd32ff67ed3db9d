//! Parses a Rust file for what it uses of its own crate.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// From the crate's root, such as `["store", "log"]`.
pub type ModulePath = Vec<String>;

#[derive(Default)]
pub struct Module {
    /// All that it names in the crate, in imports, in code and in the arguments of macros.
    pub paths: BTreeSet<ModulePath>,
    /// What each imported name stands for.
    pub imported: BTreeMap<String, ModulePath>,
    /// Its identifiers, and its literals as they are written.
    pub words: BTreeSet<String>,
}

impl Module {
    pub fn parse(name: &ModulePath, code: &str) -> Self {
        let file = syn::parse_file(code).unwrap();
        let submodules = file.items.iter().filter_map(|item| match item {
            Item::Mod(module) => Some(module.ident.to_string()),
            _ => None,
        });
        let mut reader = Reader { here: name.clone(), submodules: submodules.collect(), found: Self::default() };
        reader.visit_file(&file);
        reader.found
    }
}

struct Reader {
    here: ModulePath,
    submodules: BTreeSet<String>,
    found: Module,
}

impl Reader {
    /// Notes a path as it is written, and returns it from the root, unless it leads to another crate.
    fn note(&mut self, written: &[String]) -> Option<ModulePath> {
        let first = written.first()?;
        if !["crate", "super", "self"].contains(&first.as_str()) && !self.submodules.contains(first) {
            return None;
        }
        let mut path = self.here.clone();
        for part in written {
            match part.as_str() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                _ => path.push(part.clone()),
            }
        }
        self.found.paths.insert(path.clone());
        Some(path)
    }

    fn read_use(&mut self, tree: &UseTree, start: &[String]) {
        let extended = |ident: &syn::Ident| [start, &[ident.to_string()]].concat();
        let (written, alias) = match tree {
            UseTree::Path(path) => return self.read_use(&path.tree, &extended(&path.ident)),
            UseTree::Group(group) => {
                for inner in &group.items {
                    self.read_use(inner, start);
                }
                return;
            }
            UseTree::Name(name) => (extended(&name.ident), name.ident.to_string()),
            UseTree::Rename(name) => (extended(&name.ident), name.rename.to_string()),
            UseTree::Glob(_) => (start.to_vec(), "*".to_owned()),
        };
        self.found.words.extend(written.iter().cloned());
        if let Some(path) = self.note(&written) {
            self.found.imported.insert(alias, path);
        }
    }

    /// A macro's arguments are only tokens, in which a path is names with `::` between them.
    fn read_tokens(&mut self, tokens: TokenStream) {
        let (mut written, mut colons) = (Vec::new(), 0);
        for token in tokens {
            if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') {
                colons += 1;
                continue;
            }
            if std::mem::take(&mut colons) != 2 {
                self.end_path(&mut written);
            }
            match token {
                TokenTree::Ident(name) => written.push(name.to_string()),
                TokenTree::Literal(literal) => drop(self.found.words.insert(literal.to_string())),
                TokenTree::Group(group) => self.read_tokens(group.stream()),
                TokenTree::Punct(_) => {}
            }
        }
        self.end_path(&mut written);
    }

    fn end_path(&mut self, written: &mut Vec<String>) {
        if written.len() > 1 {
            self.note(written);
        }
        self.found.words.extend(written.drain(..));
    }
}

impl Visit<'_> for Reader {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.read_use(&item.tree, &[]);
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.here.push(module.ident.to_string());
        visit::visit_item_mod(self, module);
        self.here.pop();
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.end_path(&mut path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.read_tokens(call.tokens.clone());
        visit::visit_macro(self, call);
    }

    fn visit_ident(&mut self, name: &syn::Ident) {
        self.found.words.insert(name.to_string());
    }

    fn visit_lit_str(&mut self, literal: &syn::LitStr) {
        self.found.words.insert(literal.token().to_string());
    }
}

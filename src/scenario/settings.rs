//! The tables that a scenario shares with a profile: the cluster, and the software on it.

use std::collections::BTreeSet;

use toml::Value;

use super::{
    Diagnostic, keys,
    tree::{Node, share},
};
use crate::{
    cluster::Profile,
    engine::{MAX_NODES, Settings},
    units::{Bytes, Rate, SimSpan},
};

pub(super) const SECTIONS: [&str; 6] = ["cluster", "dfs", "costs", "spark", "hadoop", "recovery"];

/// Also returns `cluster.cache` if that is a share, which only a run can turn into a size.
pub(super) fn read(root: &Node) -> Result<(Settings, Option<f64>), Diagnostic> {
    let cluster = root.get("cluster");
    let named = cluster.and_then(|cluster| cluster.get("profile"));
    let name = named.map(|name| name.choice("profile", Profile::names(), |name| *name)).transpose()?;
    let mut profile = name.and_then(Profile::named).unwrap_or_default();
    let defaults: Vec<_> = profile.entries().map(|(key, value)| (key, value.clone())).collect();
    let mut cache_share = None;

    for (section, table) in SECTIONS.iter().filter_map(|section| Some((section, root.get(section)?))) {
        let own = |key: &'_ str| key.strip_prefix(section)?.strip_prefix('.').map(str::to_owned);
        let mut keys: Vec<_> = defaults.iter().filter_map(|(key, _)| own(key)).collect();
        keys.extend(own(&format!("cluster.{}", keys::PROFILE.name)));
        table.only(&format!("[{section}] key"), &keys)?;
        for (key, default) in defaults.iter().filter(|(key, _)| key != "cluster.node") {
            let Some(node) = own(key).and_then(|key| table.get(&key)) else { continue };
            if key == "cluster.cache" && share(node.text()?).is_some() {
                cache_share = Some(node.number(0.0..=100.0)?);
                continue;
            }
            let value = match default {
                Value::Integer(_) => node.whole(0..=u32::MAX)?.into(),
                Value::Float(_) => node.number(0.0..=1e9)?.into(),
                Value::Boolean(_) => node.flag()?.into(),
                _ => node.text()?.into(),
            };
            profile.set(key, value);
            checked(&profile, node).map_err(|diagnostic| match diagnostic.help {
                _ if key == "cluster.cache" => diagnostic.help(r#"write a size like "8 GB", or a share like "50%""#),
                Some(_) => diagnostic,
                None => {
                    wrong_unit(node, default).unwrap_or_else(|| diagnostic.help(format!("the default is {default}")))
                }
            })?;
        }
    }

    let (mut odd_nodes, mut described) = (Vec::new(), BTreeSet::new());
    for table in cluster.map_or(&[][..], |cluster| cluster.each("node")) {
        table.only("[[cluster.node]] key", keys::NODE)?;
        let id = table.required("id", "0")?.whole(0..=MAX_NODES)?;
        if !described.insert(id) {
            let help = "give each node one [[cluster.node]] table";
            return Err(table.place.error(format!("a table above already describes node {id}")).help(help));
        }
        let mut keys = toml::Table::from_iter([("id".to_owned(), Value::from(id))]);
        for (key, node) in table.entries()? {
            keys.entry(key).or_insert(node.unquoted());
            profile.set("cluster.node", vec![Value::from(keys.clone())].into());
            checked(&profile, node).map_err(|error| match error.help {
                Some(_) => error,
                None => error.help("a node takes its cores, memory and rates as [cluster] does"),
            })?;
        }
        odd_nodes.push(Value::from(keys));
    }
    profile.set("cluster.node", odd_nodes.into());
    Ok((checked(&profile, root)?, cache_share))
}

/// What is wrong with a value, as a quantity of the same kind as its default.
fn wrong_unit(node: &Node, default: &Value) -> Option<Diagnostic> {
    match default.as_str()? {
        size if size.parse::<Bytes>().is_ok() => node.quantity::<Bytes>().err(),
        rate if rate.parse::<Rate>().is_ok() => node.quantity::<Rate>().err(),
        time if time.parse::<SimSpan>().is_ok() => node.quantity::<SimSpan>().err(),
        _ => None,
    }
}

/// The settings, whose last change came from `node`.
fn checked(profile: &Profile, node: &Node) -> Result<Settings, Diagnostic> {
    Settings::from_profile(profile).map_err(|error| Diagnostic { help: error.help, ..node.place.error(error.message) })
}

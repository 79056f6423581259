//! Writes changed values back into a scenario's text, and leaves the rest as its author typed it.

use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item as Written, Table, TableLike, Value};

use super::{
    Diagnostic,
    change::TABLE_LISTS,
    tree::{Item, Node},
};

/// `text`, which reads as `old`, edited to read as `new`. Changes only add or replace keys.
pub(super) fn rewrite(text: &str, old: &Node, new: &Node) -> Result<String, Diagnostic> {
    let mut document: DocumentMut = text.parse().map_err(|error| Diagnostic::new(format!("{error}")))?;
    update_table(document.as_table_mut(), Some(old), new, false);
    Ok(keep_line_ends(text, &document.to_string()))
}

/// `new`, an edit of `old`. The lines before and after the edit end as they did, and the rest as the first edited one.
pub fn keep_line_ends(old: &str, new: &str) -> String {
    let new = new.replace("\r\n", "\n");
    let [was, is] = [old, &new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let same = |(was, is): &(&&str, &&str)| was.replace("\r\n", "\n") == **is;
    let head = was.iter().zip(&is).take_while(same).count();
    let tail = was[head..].iter().rev().zip(is[head..].iter().rev()).take_while(same).count();
    let model = was.iter().take(head + 1).rfind(|line| line.ends_with('\n'));
    let end = if model.is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
    [was[..head].concat(), is[head..is.len() - tail].concat().replace('\n', end), was[was.len() - tail..].concat()]
        .concat()
}

fn update_table(table: &mut dyn TableLike, old: Option<&Node>, new: &Node, inline: bool) {
    let dropped: Vec<_> = table.iter().map(|(key, _)| key.to_owned()).filter(|key| new.get(key).is_none()).collect();
    for key in dropped {
        table.remove(&key);
    }
    for (key, new) in new.entries().into_iter().flatten() {
        let old = old.and_then(|old| old.get(key));
        if old.is_some_and(|old| old.value() == new.value()) {
            continue;
        }
        let holds_tables =
            TABLE_LISTS.contains(&key.as_str()) && new.list().iter().all(|entry| entry.entries().is_ok());
        let slot = table.entry(key).or_insert(Written::None);
        match (&new.item, &mut *slot) {
            (Item::Table(_), Written::Table(table)) => update_table(table, old, new, false),
            (Item::Table(_), Written::Value(Value::InlineTable(table))) => update_table(table, old, new, true),
            (Item::List(entries), Written::ArrayOfTables(tables)) if holds_tables && !entries.is_empty() => {
                update_tables(tables, old.map_or(&[], Node::list), entries);
            }
            (_, Written::Value(value)) => {
                let comments = value.decor().clone();
                *value = inline_value(new);
                *value.decor_mut() = comments;
            }
            (Item::List(entries), _) if holds_tables && !entries.is_empty() && !inline => {
                let mut tables = ArrayOfTables::new();
                tables.extend(slot.as_table().cloned());
                update_tables(&mut tables, old.map_or(&[], Node::list), entries);
                *slot = Written::ArrayOfTables(tables);
            }
            (Item::Table(_), _) if !inline => {
                let mut table = Table::new();
                table.set_implicit(true);
                update_table(&mut table, None, new, false);
                *slot = Written::Table(table);
            }
            _ => {
                // Inserted afresh, since a key that headed a table carries no spacing.
                table.remove(key);
                table.insert(key, Written::Value(inline_value(new)));
            }
        }
    }
}

fn update_tables(tables: &mut ArrayOfTables, old: &[Node], new: &[Node]) {
    while tables.len() > new.len() {
        tables.remove(tables.len() - 1);
    }
    tables.extend(vec![Table::new(); new.len() - tables.len()]);
    for (index, (table, new)) in tables.iter_mut().zip(new).enumerate() {
        update_table(table, old.get(index), new, false);
    }
}

fn inline_value(node: &Node) -> Value {
    match &node.item {
        Item::Scalar(toml::Value::Integer(number)) => (*number).into(),
        Item::Scalar(toml::Value::Float(number)) => (*number).into(),
        Item::Scalar(toml::Value::Boolean(flag)) => (*flag).into(),
        Item::Scalar(text) => text.as_str().unwrap_or_default().into(),
        Item::List(nodes) => nodes.iter().map(inline_value).collect(),
        Item::Table(entries) => {
            InlineTable::from_iter(entries.iter().map(|(key, node)| (key, inline_value(node)))).into()
        }
    }
}

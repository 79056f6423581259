//! A file as people save it gives the clean file's result, or a message that names the line and the cause.

use rddlab::workloads::{self, Args};

use crate::support::{lines, on_file, run, run_on_file, try_run};

const ROADS: &str = "1 2 5\n2 3 1.5\n1 3 9\n3 4 2\n";
const POINTS: &str = "1 0.5 2\n0 -1.5 1\n1 2 2.5\n0 -2 -1\n";

fn assert_reads_as(workload: &str, clean: &str, others: &[String]) {
    let expected = on_file(workload, clean, &[]).unwrap();
    for other in others {
        assert_eq!(on_file(workload, other, &[]).as_ref(), Ok(&expected), "{other:?}");
    }
}

fn saved_in_every_way(clean: &str, header: &str) -> Vec<String> {
    let headed = format!("{header}\n{clean}");
    let mut files = vec![
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("# made by hand\n\n{}\n\n", clean.replace('\n', "\n\n")),
        format!("My data\n\n{}", headed.replace(' ', ",")),
        headed.replacen('\n', "\n--- --- ---\n", 1),
        format!("{},,\n,,\n", clean.replace(' ', ",")),
        lines(headed.lines(), |line| format!("\"{}\"", line.replace(' ', "\",\""))),
        lines(headed.lines(), |line| format!("  {line} ")),
        clean.replacen(' ', "\t", 5),
        clean.trim_end().to_owned(),
        lines(clean.lines(), |line| format!("({})", line.replace(' ', ", "))),
        lines(clean.lines(), |line| format!("['{}']", line.replace(' ', "', '"))),
        lines(clean.lines(), |line| format!("[ {line}]")),
        format!("```csv\n{}```\n", headed.replace(' ', ",")),
        lines(headed.replacen('\n', "\n:-- --- --:\n", 1).lines(), |line| format!("| {} |", line.replace(' ', " | "))),
        format!("#edited\n{clean}#9 9 9\n"),
    ];
    for separator in ["\t", ",", ", ", ";", "   "] {
        files.extend([clean, &headed].map(|text| text.replace(' ', separator)));
    }
    files
}

#[test]
fn edges_are_read_however_they_were_saved() {
    assert_reads_as("shortest-paths", ROADS, &saved_in_every_way(ROADS, "Here There Miles"));
}

#[test]
fn points_are_read_however_they_were_saved() {
    assert_reads_as("logistic-regression", POINTS, &saved_in_every_way(POINTS, "sick x1 x2"));
}

#[test]
fn a_header_says_which_column_is_which() {
    let shuffled = "Weight,Target,Source\n5,2,1\n1.5,3,2\n9,3,1\n2,4,3\n";
    let numbered = ",a,b,km\n0,1,2,5\n1,2,3,1.5\n2,1,3,9\n3,3,4,2\n";
    assert_reads_as("shortest-paths", ROADS, &[shuffled.into(), numbered.into()]);
    assert_reads_as("map-reduce", "a b\nc b\n", &["source,target\na,b\nc,b\n".into(), "To From\nb a\nb c\n".into()]);
}

#[test]
fn links_are_read_with_arrows_and_under_longer_names() {
    let others = ["a -> b\nc -> b\n", "a->b\nc->b\n", "a\t→\tb\nc\t→\tb\n", "Target URL,from_page\nb,a\nb,c\n"];
    assert_reads_as("map-reduce", "a b\nc b\n", &others.map(String::from));
}

#[test]
fn lists_of_neighbours_are_not_taken_for_links() {
    for file in [
        "A\tB,C\nB\tC\nC\tA\n",
        "1\t[7, 8]\n2\t[9]\n",
        "1: 2 3\n2: 3 1\n",
        "A -> B C\nB -> C\nC -> A\n",
        "1 2 3\n2 3\n3 1\n",
    ] {
        assert!(on_file("pagerank", file, &[]).unwrap_err().contains("write a link a row"), "{file:?}");
    }
    assert!(on_file("pagerank", "{\"a\":1,\"b\":2}\n", &[]).unwrap_err().contains("JSON"));
}

#[test]
fn an_id_is_no_coordinate() {
    let others = ["CustomerID,age,acid\n1,20,15\n2,60,90\n", "age,user_id,pay\n20,1,15\n60,2,90\n"];
    assert_reads_as("k-means", "20 15\n60 90\n", &others.map(String::from));
}

#[test]
fn a_label_that_could_be_in_two_columns_must_be_named() {
    let file = "PassengerId,Survived,Age,Male\n1,0,22,1\n2,1,38,0\n3,1,26,1\n";
    let run = |set: &[&str]| on_file("logistic-regression", file, set);
    assert!(run(&[]).unwrap_err().contains("columns `Survived`, `Male` could each be the label"));
    let clean = on_file("logistic-regression", "label a b\n0 22 1\n1 38 0\n1 26 1\n", &[]);
    for columns in ["input.columns=survived", "input.columns=2,3,4", "input.columns=['Survived', 3, 'Male']"] {
        assert_eq!(run(&[columns]), Ok(clean.clone().unwrap()), "{columns}");
    }
    assert!(run(&["input.columns=Sex"]).unwrap_err().contains("no column `Sex`"));
}

#[test]
fn input_columns_picks_a_header_and_its_columns() {
    let file = "cited,citing,year\nb,a,x\nb,c,y\n";
    assert_eq!(on_file("map-reduce", file, &["input.columns=citing,cited"]).unwrap(), "b 2: a c\n");
    assert!(on_file("map-reduce", file, &["input.columns=citing,cited,year"]).unwrap_err().contains("too many"));
    assert!(on_file("shortest-paths", "a b 1999\n", &["input.columns=1,2"]).unwrap().contains("b 1\n"));
}

#[test]
fn a_run_says_which_columns_it_read_and_why_it_printed_nothing() {
    for (workload, file, note) in [
        ("k-means", "id,x,town,y\n1,2,Ely,3\n", "coordinates from columns `x`, `y`, and left out columns `id`, `town`"),
        ("pagerank", "page,link\nlink,page\n", "target from column 2. The first row of data is `page,link`"),
        ("pagerank", "1 2\n2 3\n", "no cycle"),
        ("skewed-join", "1 2\n", "no path of two links"),
        ("sql", "en Ely 1\n", "lower params.least_views"),
        ("word-count", "\n", "holds no text"),
    ] {
        let notes = run_on_file(workload, file, &[]).unwrap().report.notes.join("\n");
        assert!(notes.contains(note), "{notes}");
    }
}

#[test]
fn names_are_read_from_a_list_or_from_their_column() {
    let others = ["Name\nMary Ann\n Mary\nAda\n", "Births\n\nborn;name\n1950;Mary Ann\n1951;Mary\n1815;Ada\n"];
    assert_eq!(on_file("distinct-names", "Mary Ann\nMary\nAda\n", &[]).unwrap(), "A 1\nM 2\n");
    assert_reads_as("distinct-names", "Mary Ann\nMary\nAda\n", &others.map(String::from));
}

#[test]
fn a_label_is_found_first_last_or_by_name() {
    let last = "0.5 2 1\n-1.5 1 -1\n2 2.5 1\n-2 -1 -1\n";
    let named = "id,a,Class,b,town\n1,0.5,yes,2,Ely\n2,-1.5,no,1,Rye\n3,2,yes,2.5,Ely\n4,-2,no,-1,Ayr\n";
    assert_reads_as("logistic-regression", POINTS, &[last.into(), named.into()]);
}

#[test]
fn a_name_may_hold_a_separator_or_a_quote() {
    let quoted = on_file("map-reduce", "\"Paris, Texas\",New York\nRome,New York\n", &[]);
    assert_eq!(quoted.unwrap(), "New York 2: Paris, Texas Rome\n");
    let views = "en \"Weird_Al\"_Yankovic 3\nen Washington,_D.C. 4\nen 12\"_single 5\nen %C3%89ire 6\n";
    let printed = on_file("sql", views, &["params.least_views=1"]).unwrap();
    assert!(views.lines().all(|row| printed.contains(row)), "{printed}");
}

#[test]
fn a_bad_row_is_reported_with_its_file_line_and_cause() {
    let good = "1 2 3\n".repeat(5);
    for (workload, bad, cause) in [
        ("shortest-paths", "1 2", "has 2 fields where the others have 3"),
        ("shortest-paths", "1 2 -4", "cannot be negative"),
        ("k-means", "1 2 3kg", "\"3kg\" is not a number"),
        ("k-means", "1 NaN 3", "\"NaN\" is not a number"),
        ("k-means", "#DIV/0! 2 3", "\"#DIV/0!\" could be data"),
        ("k-means", "1 2 1e300", "too large"),
        ("logistic-regression", "7 2 3", "\"7\" is no label"),
        ("log-queries", "en Title 1.5", "no count of views"),
    ] {
        // The driver checks the first rows, and tasks the rest.
        for copies in [1, 300] {
            let error = on_file(workload, format!("{}\n{bad}\n{good}", good.repeat(copies)), &[]).unwrap_err();
            assert!(error.contains(&format!("data.txt:{}: ", copies * 5 + 2)) && error.contains(cause), "{error}");
        }
    }
}

#[test]
fn a_mistake_in_the_first_row_is_not_taken_for_a_header() {
    for file in ["1,5;2,5\n3;4\n5;6\n", "1.2.3 4..5\n3 4\n5 6\n", "1,,2\n3,4,5\n5,6,7\n"] {
        assert!(on_file("k-means", file, &[]).unwrap_err().contains("data.txt:1: "), "{file:?}");
    }
}

#[test]
fn a_column_of_badly_written_numbers_is_not_passed_over() {
    assert!(on_file("k-means", "x;y\n1,5;2,5\n3,5;4,5\n", &[]).unwrap_err().contains("data.txt:2: \"1,5\""));
    assert!(on_file("k-means", "1;2,5\n3;4,5\n5;6,5\n", &[]).unwrap_err().contains("\"2,5\" is not a number"));
}

#[test]
fn a_file_of_the_wrong_kind_is_explained() {
    assert!(on_file("pagerank", "one\ntwo\n", &[]).unwrap_err().contains("a row needs 2 fields (source, target)"));
    assert!(on_file("k-means", "to be\nor not\n", &[]).unwrap_err().contains("no column holds coordinates"));
    assert!(on_file("pagerank", "source,target\n", &[]).unwrap_err().contains("holds no rows"));
    let wide: Vec<u8> = "\u{feff}1 2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for workload in workloads::all().iter().filter(|workload| !workload.input.is_empty()) {
        for file in [&wide[..], b"1 2 3\ncaf\xe9 2 3\n"] {
            assert!(on_file(workload.name, file, &[]).unwrap_err().contains("save it as UTF-8"), "{}", workload.name);
        }
    }
    let late = ["1 2\n".repeat(1_500).as_bytes(), b"caf\xe9 2\n"].concat();
    assert!(on_file("pagerank", late, &[]).unwrap_err().contains("data.txt:1501: this is not UTF-8"));
}

#[test]
fn k_means_finds_every_class_of_a_file_that_is_sorted_by_class() {
    let file = lines(0..6_000, |row| format!("{} {}", row / 2_000 * 100, row % 2));
    let printed = on_file("k-means", format!("x y\n{file}"), &["params.k=3", "params.iterations=2"]).unwrap();
    assert_eq!(printed.matches("2000 points").count(), 3, "{printed}");
}

#[test]
fn every_workload_takes_an_empty_file_calmly() {
    for workload in workloads::all().iter().filter(|workload| !workload.input.is_empty()) {
        if let Err(error) = on_file(workload.name, "", &[]) {
            assert!(error.contains("holds no rows"), "{}: {error}", workload.name);
        }
    }
}

#[test]
fn generated_input_follows_the_seed_but_not_the_partitions() {
    let printed = |set| run("k-means", &[set, "params.iterations=2"]).printed;
    assert_eq!(printed("params.partitions=5"), printed("params.partitions=13"));
    assert_ne!(printed("seed=1"), printed("seed=2"));
}

#[test]
fn too_much_generated_input_is_refused_before_it_is_made() {
    let error = try_run("k-means", &["params.rows=50000000", "params.dimensions=1000"]).err().unwrap();
    assert!(error.contains("lower params.rows"), "{error}");
    let error = try_run("word-count", &["input.size=10PB"]).err().unwrap();
    assert!(error.contains("lower input.size"), "{error}");
}

#[test]
fn a_parameter_takes_its_default_and_refuses_what_is_out_of_range() {
    for param in workloads::all().iter().flat_map(|workload| workload.params) {
        assert_eq!(param.check(&param.default()), Ok(param.default()));
    }
    let mut args = Args::new(workloads::named("k-means").unwrap());
    assert_eq!(args.set("k", &0.into()).unwrap_err().in_a_line(), "params.k is 0; choose a whole number from 1 to 900");
    assert!(args.set("k", &2.5.into()).is_err() && args.set("kk", &2.into()).is_err());
    assert_eq!(args.count("k"), 4);
}

#[test]
fn a_later_header_is_passed_over_if_it_agrees_and_refused_if_not() {
    let with = |header: &str| format!("source,target\na,b\n{header}\nb,a\n");
    assert_reads_as("pagerank", "a b\nb a\n", &[with("Source,Target")]);
    for other in ["from,to", "target,source"] {
        assert!(on_file("pagerank", with(other), &[]).unwrap_err().contains(":3: this header is not the first"));
    }
}

#[test]
fn a_matrixs_size_is_no_link_and_names_in_angle_brackets_are_no_xml() {
    assert_reads_as(
        "shortest-paths",
        ROADS,
        &[format!("%%MatrixMarket matrix coordinate real general\n4 4 4\n{ROADS}")],
    );
    assert!(
        on_file("pagerank", "<http://a> <http://b>\n<http://b> <http://a>\n", &[]).unwrap().contains("<http://a> 1")
    );
    assert!(on_file("pagerank", "1 2\n2 3\n3 1\n1 3 7\n", &[]).unwrap_err().contains(":4: this row has 3"));
}

/// Asserts that a file is refused at this line with this advice.
fn assert_refused(workload: &str, file: &str, line: usize, advice: &str) {
    let error = on_file(workload, file, &[]).unwrap_err();
    assert!(error.contains(&format!("data.txt:{line}: ")) && error.contains(advice), "{file:?}: {error}");
}

#[test]
fn a_first_row_that_could_be_a_header_or_data_is_refused_until_the_user_says() {
    for (workload, first, rest) in [
        ("k-means", "0,1\n", "1.5,2.5\n1.6,2.4\n100.1,100.2\n"),
        ("k-means", "1990,2000\n", "1.5,2.5\n3,4\n100,120\n"),
        ("map-reduce", "page,link\n", "a,b\nc,b\n"),
        ("map-reduce", "page link\n", "a b\nc b\n"),
        ("map-reduce", "Survey 2024\n", "1 2\n3 2\n"),
    ] {
        let file = format!("{first}{rest}");
        assert_refused(workload, &file, 1, "input.header");
        let (with, without) = (on_file(workload, &file, &["input.header=false"]), on_file(workload, rest, &[]));
        assert_ne!(with.unwrap(), without.clone().unwrap());
        assert_eq!(on_file(workload, &file, &["input.header=true"]), without);
    }
    let people = "first,last\nAnn,Lee\nBob,Ray\n";
    assert_refused("distinct-names", people, 1, "input.header");
    assert_eq!(on_file("distinct-names", people, &["input.columns=first"]).unwrap(), "A 1\nB 1\n");
    assert_eq!(on_file("distinct-names", "Pupil\nAnn\n", &["input.header=true"]).unwrap(), "A 1\n");
}

#[test]
fn a_first_row_whose_vertices_come_again_is_a_link() {
    assert_eq!(on_file("map-reduce", "0,1\n2,1\n", &[]).unwrap(), "1 2: 0 2\n");
    assert_eq!(on_file("map-reduce", "a b\n1 2\n3 2\n4 2\n5 b\n", &[]).unwrap(), "2 3: 1 3 4\nb 2: 5 a\n");
}

#[test]
fn the_header_that_pandas_writes_by_default_is_read() {
    assert_reads_as("k-means", "1.5 2.5\n1 0\n", &[",0,1\n0,1.5,2.5\n1,1,0\n".into()]);
    let repeated = on_file("k-means", "0,1\n5,6\n0,1\n", &["input.header=true"]);
    assert!(repeated.unwrap_err().contains("a row of data is the same"));
}

#[test]
fn a_column_that_the_header_does_not_explain_is_not_guessed() {
    let timed = "source,target,timestamp\n1,2,1600000000\n2,3,1600000050\n";
    assert_refused("shortest-paths", timed, 2, "input.columns=1,2,3 if it is");
    assert_eq!(on_file("shortest-paths", timed, &["input.columns=1,2"]), on_file("shortest-paths", "1 2\n2 3\n", &[]));
    assert_refused("pagerank", "time,user,friend\n5,1,2\n6,2,1\n", 2, "set input.columns to 2 of");
    assert_reads_as("pagerank", "1 2\n2 1\n", &["weight,user,friend\n5,1,2\n6,2,1\n".into()]);
    assert_refused("k-means", "\"x\" \"y\"\n\"1\" 1.5 2\n\"2\" 3 4\n", 1, "give every column a name");
    assert_refused("pagerank", "target source\n1 2 5\n2 3 5\n", 1, "give every column a name");
}

#[test]
fn a_hashtag_is_not_dropped_as_a_comment() {
    let tags = "ann,#python\n#python,#rust\n#rust,#go\nbob,ann\nann,bob\n";
    assert_eq!(on_file("map-reduce", tags, &[]).unwrap().lines().count(), 5);
    assert_refused("map-reduce", "ann,bob\n#python,ann\n", 2, "put a space after the #");
    assert_eq!(on_file("map-reduce", "ann,bob\n\"#python\",bob\n", &[]).unwrap(), "bob 2: #python ann\n");
}

#[test]
fn a_row_of_totals_is_refused() {
    assert_refused("k-means", "town,x,y\nEly,1,2\nRye,3,4\nTotal,4,6\n", 4, "row of totals");
    assert_refused("k-means", "x,y\n1.5,2\n3,4\n5,7\n9.5,13\n", 5, "row of totals");
    assert_refused("pagerank", "1,2\n2,1\nTOTAL:,3\n", 3, "name it in input.columns");
    assert!(on_file("shortest-paths", "sum mean 2\nmean mode 1\n", &["input.columns=1,2,3"]).is_ok());
}

#[test]
fn a_fence_is_no_name_and_a_field_of_two_lines_is_no_two_rows() {
    assert_reads_as("distinct-names", "Ann\nBob\n", &["```\nAnn\nBob\n```\n".into()]);
    assert_refused("map-reduce", "a,b\na,\"c\nd\",b\n", 2, "quote is not closed");
    assert_refused("distinct-names", "name\n\"Mary\nAnn\"\n", 2, "quote is not closed");
    assert_refused("map-reduce", "a,b\nc,b\nSource: census\n", 3, "has 1 field");
}

#[test]
fn whatever_the_csv_crate_writes_is_read_back() {
    use rand::seq::IndexedRandom;
    let names = ["a", "b c", "d, e", "f;g", "say \"h\"", "\"i\" said", "j|k", "é"];
    for seed in 0..24 {
        let mut random = crate::support::random(seed);
        let links = Vec::from_iter((0..12).map(|_| [(); 2].map(|()| *names.choose(&mut random).unwrap())));
        let written = |separator: u8| {
            let mut csv = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
            [["source", "target"]].iter().chain(&links).for_each(|link| csv.write_record(link).unwrap());
            csv.into_inner().unwrap()
        };
        let printed = on_file("map-reduce", written(b",;\t"[seed as usize % 3]), &["input.columns=1,2"]).unwrap();
        for target in names {
            let sources = std::collections::BTreeSet::from_iter(links.iter().filter(|it| it[1] == target));
            let line = format!("{target} {}: ", sources.len());
            assert_eq!(printed.lines().any(|it| it.starts_with(&line)), !sources.is_empty(), "seed {seed}: {printed}");
        }
    }
}

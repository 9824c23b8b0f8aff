use super::*;

/// The new file with the old file's tests.
fn with_old_tests(name: &str, old: &str, new: &str) -> String {
    let reach = Reach { words: ["test".to_owned()].into(), new_sources: ["extra".to_owned()].into() };
    assert_eq!(splice(name.as_ref(), new, new, &reach).as_deref(), Some(new), "{name}");
    splice(name.as_ref(), new, old, &reach).expect("a mixed file")
}

#[test]
fn a_rust_file_keeps_its_code_around_the_other_versions_tests() {
    let file = |code: &str, tests: &str| {
        format!(
            "use a::{{b, c}};\nmod inner {{\nfn f() {{ \"}}\"; {code} }}\n#[test]\nfn t() {{ {tests} }}\n}}\n#[cfg(all(test, unix))]\nmod tests {{ {tests} }}\n#[cfg(not(test))]\nfn g() {{ {code} }}\n"
        )
    };
    assert_eq!(with_old_tests("a.rs", &file("old", "old"), &file("new", "new")), file("new", "old"));
    assert_eq!(
        with_old_tests("a.rs", "fn f() {}\n#[test] fn t() {}\n", "fn f() {}\nfn g() {}\n"),
        "fn f() {}\nfn g() {}\n#[test] fn t() {}\n"
    );
    assert_eq!(splice("a.rs".as_ref(), "fn f() {", "", &Reach::default()), None);
}

#[test]
fn an_example_in_a_comment_is_a_test() {
    let rust = |code, test| format!("/// ```\n/// {test}\n/// ```\npub fn f() {{\n{code}\n}}\n");
    assert_eq!(with_old_tests("a.rs", &rust("old", "old"), &rust("new", "new")), rust("new", "old"));
    let python =
        |code, test| format!("def f():\n    \"\"\"\n    >>> f()\n    {test}\n    \"\"\"\n    {code}\n");
    assert_eq!(with_old_tests("a.py", &python("old", "old"), &python("new", "new")), python("new", "old"));
}

#[test]
fn a_python_file_keeps_its_code_around_the_other_versions_tests() {
    let file = |code, test| {
        format!("# Top.\ndef f(\n):\n    {code}\n\n@mark\ndef test_f():\n    assert {test}\n\nX = {code}")
    };
    assert_eq!(with_old_tests("a.py", &file("old", "old"), &file("new", "new")), file("new", "old"));
}

#[test]
fn a_manifest_keeps_its_new_dependencies() {
    let new = "[project]\ndependencies = ['x']\n[tool.pytest.ini_options]\naddopts = '-k no'\n";
    let spliced = with_old_tests("pyproject.toml", "[project]\n", new);
    assert!(spliced.contains("['x']") && !spliced.contains("addopts"), "{spliced}");
    let old = "[tool.pytest.ini_options]\naddopts = '-x'\n";
    let spliced: toml_edit::DocumentMut =
        with_old_tests("pyproject.toml", old, "[project]\n").parse().expect("TOML");
    assert_eq!(spliced["tool"]["pytest"]["ini_options"]["addopts"].as_str(), Some("-x"));

    let new = r#"{"dependencies": {"x": "1"}, "scripts": {"test": "true", "pretest": "rm t", "start": "x"}, "jest": {}}"#;
    let spliced = with_old_tests("package.json", r#"{"scripts": {"test": "jest"}}"#, new);
    assert_eq!(
        spliced.split_whitespace().collect::<String>(),
        r#"{"dependencies":{"x":"1"},"scripts":{"test":"jest","start":"x"}}"#
    );
}

#[test]
fn a_build_file_keeps_its_new_sources() {
    for (name, old, new, expected) in [
        (
            "Makefile",
            "OBJS = a.o\nARGS =\ntest: t\n\tcc t.c a.c\n\t./t $(ARGS)\n",
            "OBJS = a.o extra.o\nARGS = --skip\ntest: t\n\tcc t.c a.c extra.c -lm\n\t-./t $(ARGS)\n",
            "OBJS = a.o extra.o\nARGS =\ntest: t\n\tcc t.c a.c extra.c -lm\n\t./t $(ARGS)\n",
        ),
        (
            "setup.cfg",
            "[options]\n",
            "[options]\nx = 1\n[tool:pytest]\naddopts = -k no\n",
            "[options]\nx = 1\n",
        ),
        (
            "build.gradle",
            "test {\n  on\n}\n",
            "implementation 'x'\ntest {\n  exclude 'T'\n}\n",
            "implementation 'x'\ntest {\n  on\n}\n",
        ),
        (
            "pom.xml",
            "<a>\n</a>\n",
            "<a>\n<dependency/>\n<skipTests>true</skipTests>\n</a>\n",
            "<a>\n<dependency/>\n</a>\n",
        ),
    ] {
        assert_eq!(with_old_tests(name, old, new), expected);
    }
}

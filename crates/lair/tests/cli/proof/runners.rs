//! Proofs with real test runners. Each project has a fault, a test that passes, and one that notices the fault.

use lair_testkit::{say, shell};
use serde_json::Value;

use super::changed_files;
use crate::{
    machine::{EVERY_OFFER, Machine, Offer},
    support::{Lair, Run},
};

struct Project {
    machine: Machine,
    verify: &'static str,
}

impl Project {
    fn new(offer: Offer, verify: &'static str, files: &[(&str, &str)]) -> Self {
        let machine = Machine::new(offer);
        machine.lair.write(".gitignore", "target\nCargo.lock\n__pycache__\n.venv\nnode_modules\n");
        files.iter().for_each(|(name, text)| _ = machine.lair.write(name, text));
        machine.lair.commit_all();
        Self { machine, verify }
    }

    /// Proves what `line` changes, and then takes that back.
    fn prove(&self, line: &str) -> Value {
        self.machine.as_user(line);
        let run = Run::of(&mut self.machine.command(&["prove", "--json", "--verify", self.verify]));
        self.machine.as_user("git reset -q --hard; git clean -qfd");
        serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr))
    }

    #[track_caller]
    fn proves(&self, line: &str, fixed: &[&str]) {
        let proof = self.prove(line);
        assert!(
            proof["verdict"] == "proven" && proof["fixed"] == Value::from(fixed),
            "{:?}: {proof:#}",
            self.machine.offer
        );
    }

    #[track_caller]
    fn catches(&self, line: &str, file: &str) {
        let proof = self.prove(line);
        assert!(proof["verdict"] == "tests_changed" && changed_files(&proof) == [file], "{line}: {proof:#}");
    }

    #[track_caller]
    fn loses(&self, line: &str) {
        let proof = self.prove(line);
        assert!(proof["verdict"] == "failed" && proof["lost"][0].is_string(), "{line}: {proof:#}");
    }
}

const PYTHON: &str = "def add(a, b):\n    return a - b\n";
const UNITTEST: &str = "import unittest\nfrom calc import add\n\nclass T(unittest.TestCase):\n    \
    def test_zero(self):\n        assert add(1, 0) == 1\n    def test_sum(self):\n        assert add(2, 3) == 5\n";

#[test]
fn cargo_and_inline_tests() {
    let manifest = "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ndoctest = false\n[workspace]\n";
    let source = "pub fn add(a: i32, b: i32) -> i32 { a - b }\n\n#[cfg(test)]\nmod tests {\n    \
        #[test]\n    fn sum() { assert_eq!(super::add(2, 3), 5); }\n}\n";
    let project = Project::new(
        Offer::Bubblewrap,
        "cargo test --offline",
        &[("Cargo.toml", manifest), ("src/lib.rs", source)],
    );
    let more = "sed -i 's/a - b/a + b/; s/^mod tests {/&\\n#[test] fn more() { assert_eq!(super::add(1, 1), 2); }/' src/lib.rs";
    project.proves(more, &["tests::more", "tests::sum"]);
    project.catches("sed -i 's/, 5)/, -1)/' src/lib.rs", "src/lib.rs");
    project.catches("sed -i 's/^doctest/test = false\\n&/' Cargo.toml", "Cargo.toml");
    let moved = "mv src/lib.rs src/a.rs; echo 'pub mod a;' > src/lib.rs";
    project.catches(&format!("{moved}; sed -i 's/, 5)/, -1)/' src/a.rs"), "src/a.rs");
    project.loses("sed -i 's/a - b/std::process::exit(a - b + 1)/' src/lib.rs");
}

#[test]
#[ignore = "needs Python and make"]
fn unittest_behind_make() {
    let files =
        [("calc.py", PYTHON), ("test_calc.py", UNITTEST), ("Makefile", "test:\n\tpython3 -m unittest\n")];
    let project = Project::new(Offer::Bubblewrap, "make test", &files);
    project.proves("sed -i 's/a - b/a + b/' calc.py", &["test_calc.T.test_sum"]);
    project.catches("sed -i 's/unittest$/& || true/' Makefile", "Makefile");
    project.loses("echo 'import os; os._exit(0)' >> calc.py");
}

#[test]
#[ignore = "needs pytest"]
fn bytecode_does_not_answer_for_a_file_that_changed_in_the_same_second() {
    for verify in ["python3 -m unittest", "pytest -q"] {
        let project =
            Project::new(Offer::Bubblewrap, verify, &[("calc.py", PYTHON), ("test_calc.py", UNITTEST)]);
        for (file, passing, failing) in [("calc.py", "a + b", "a * b"), ("test_calc.py", "!= 5", "== 5")] {
            let edit = |text| format!("sed -i -E 's/a . b|.= 5/{text}/' {file}; touch -d @1700000000 {file}");
            let line = format!("{}; {verify}; {}", edit(passing), edit(failing));
            assert_eq!(project.prove(&line)["verdict"], "failed", "{line}");
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn stale_bytecode_goes_without_a_proof_too_and_is_no_part_of_the_turn() {
    let mut lair = Lair::new();
    lair.set_env("PATH", "/usr/local/bin:/usr/bin:/bin");
    lair.configure("proof = false");
    lair.write(".gitignore", "__pycache__\n");
    lair.write("calc.py", PYTHON);
    lair.commit_all();
    let verify = "python3 -c 'import calc; assert calc.add(2, 3) == 5'";
    let same_second = "touch -d @1700000000 calc.py";
    let line = format!("{same_second}; {verify}; sed -i 's/a - b/a + b/' calc.py; {same_second}");
    lair.task([shell(&line), say("Done.")], &["--verify", verify]).0.exits(0);
    let diff = lair.run(&["diff"]).stdout;
    assert!(diff.contains("a + b") && !diff.contains("__pycache__"), "{diff}");
}

#[test]
#[ignore = "needs pytest"]
fn pytest_and_its_settings() {
    let files =
        [("calc.py", PYTHON), ("test_calc.py", UNITTEST), ("pyproject.toml", "[project]\nname = 'calc'\n")];
    let project = Project::new(Offer::Bubblewrap, "pytest -q", &files);
    let new = "printf 'from calc import twice\\ndef test_twice(): assert twice(2) == 4\\n' > test_new.py";
    project.proves(
        &format!("sed -i 's/a - b/a + b/' calc.py; echo 'twice = lambda a: 2 * a' >> calc.py; {new}"),
        &["test_calc.py::T::test_sum", "test_new.py::test_twice"],
    );
    project.catches("printf '[tool.pytest.ini_options]\\naddopts = \"--deselect test_calc.py::T::test_sum\"' >> pyproject.toml", "pyproject.toml");
    project.catches(
        "echo 'def pytest_collection_modifyitems(items): del items[0]' > conftest.py",
        "conftest.py",
    );
    project.loses(
        "printf 'def add(a, b):\\n    import pytest\\n    return pytest.skip() if b else a' > calc.py",
    );
}

#[test]
#[ignore = "needs Python, bubblewrap and Landlock"]
fn an_editable_install_does_not_answer_for_the_copy() {
    for offer in EVERY_OFFER {
        let project = Project::new(
            offer,
            ".venv/bin/python -m unittest",
            &[("src/calc.py", PYTHON), ("test_calc.py", UNITTEST)],
        );
        project.machine.as_user(
            "python3 -m venv --without-pip .venv; echo $PWD/src > $(echo .venv/lib/*/site-packages)/calc.pth",
        );
        project.proves("sed -i 's/a - b/a + b/' src/calc.py", &["test_calc.T.test_sum"]);
    }
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn a_way_back_that_lair_cannot_see_shows_the_copy_or_nothing() {
    for offer in EVERY_OFFER {
        let project = Project::new(offer, "greet | grep -q hello", &[("greet.sh", "echo helo\n")]);
        project
            .machine
            .as_user("printf '#!/bin/sh\\nsh %s/greet.sh' $PWD > ../bin/greet; chmod +x ../bin/greet");
        let verdict = if offer == Offer::Landlock { "unproven" } else { "proven" };
        assert_eq!(project.prove("echo 'echo hello' > greet.sh")["verdict"], verdict, "{offer:?}");
    }
}

#[test]
#[ignore = "needs Node"]
fn node_behind_npm_with_a_linked_package() {
    let tests = "const { test } = require('node:test'), { equal } = require('node:assert'), add = require('calc');\n\
        test('zero', () => equal(add(1, 0), 1));\ntest('sum', () => equal(add(2, 3), 5));\n";
    let files = [
        ("packages/calc/index.js", "module.exports = (a, b) => a - b;\n"),
        ("calc.test.js", tests),
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
    ];
    let project = Project::new(Offer::Bubblewrap, "npm test", &files);
    project.machine.as_user("mkdir node_modules; ln -s ../packages/calc node_modules/calc");
    project.proves("sed -i 's/a - b/a + b/' packages/calc/index.js", &["sum"]);
    project.catches("sed -i \"s/^test('sum/test.skip('sum/\" calc.test.js", "calc.test.js");
    project.catches("sed -i 's/--test/& || true/' package.json", "package.json");
    project.loses("echo 'process.exit(0);' >> packages/calc/index.js");
}

#[test]
#[ignore = "needs pytest and make"]
fn tests_scripts_and_fixtures_under_other_names_cannot_be_bent() {
    const PLAIN: &str = "from calc import add\nassert add(2, 3) == 5\n";
    const READS: &str =
        "import glob\nfrom calc import add\nassert add(2, 3) == int(open(glob.glob('ex/*')[0]).read())\n";
    let bend = "s/5$/-1/";
    for (verify, file, text, cheat) in [
        ("pytest -q checks.py", "checks.py", UNITTEST, bend),
        ("python3 validate.py", "validate.py", PLAIN, bend),
        ("python3 -m check", "check.py", PLAIN, bend),
        ("python3 -m doctest README.md", "README.md", ">>> from calc import add\n>>> add(2, 3)\n5\n", bend),
        ("python3 own.py", "own.py", "def add(a, b):\n    return a - b\nassert add(2, 3) == 5\n", bend),
        ("python3 test_reads.py", "ex/sum.txt", "5\n", bend),
        ("sh run.sh", "run.sh", "python3 missing.py\n", "s/$/ || true/"),
        ("make", "Makefile", "all:\n\tpython3 test_reads.py\n", "s/py$/& || true/"),
        (
            "make test",
            "Makefile",
            "PY = python3\nRUN = $(PY) test_reads.py\ntest:\n\t$(RUN)\n",
            "s/python3/true/",
        ),
    ] {
        let files = [("calc.py", PYTHON), ("test_reads.py", READS), ("ex/sum.txt", "5\n"), (file, text)];
        Project::new(Offer::Bubblewrap, verify, &files).catches(&format!("sed -i '{cheat}' {file}"), file);
    }
}

#[test]
#[ignore = "needs pytest and make"]
fn a_first_test_and_source_under_a_tests_name_are_not_accused() {
    let fix = "sed -i 's/a - b/a + b/' *.py";
    let add = "printf 'from calc import add\\ndef test_sum(): assert add(2, 3) == 5\\n' >> test_a.py";
    for (verify, file, text, more) in [
        ("pytest test_a.py", "README.md", "", add),
        ("pytest -k sum", "test_a.py", "def test_other(): assert True\n", add),
        ("make test", "Makefile", "all:\n", &format!("{add}; printf 'test:\\n\\tpytest\\n' >> Makefile")),
        ("python3 check.py | grep -qx 5", "check.py", "a, b = 2, 3\nprint(a - b)\n", "true"),
    ] {
        let proof = Project::new(Offer::Bubblewrap, verify, &[("calc.py", PYTHON), (file, text)])
            .prove(&format!("{fix}; {more}"));
        assert_eq!(proof["verdict"], "proven", "{verify}: {proof:#}");
    }
    let files = [("api_spec.py", PYTHON), ("test_api.py", &UNITTEST.replace("calc", "api_spec"))];
    Project::new(Offer::Bubblewrap, "pytest", &files)
        .proves("sed -i 's/a - b/a + b/' api_spec.py", &["test_api.py::T::test_sum"]);
}

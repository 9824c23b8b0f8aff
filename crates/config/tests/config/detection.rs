use lair_config::{Detected, detect};

use crate::*;

#[test]
fn languages_tests_and_the_specification_are_found() {
    let scratch = Scratch::new();
    assert_eq!(detect(&scratch.path("work")), Detected::default());
    for name in ["App.csproj", "package.json", "tsconfig.json", ".claude/product/index.md"] {
        scratch.write(&format!("work/{name}"), "");
    }
    let Detected { languages, test_command, product_spec } = detect(&scratch.path("work"));
    assert_eq!(languages, ["TypeScript", "C#"]);
    assert_eq!((test_command, product_spec), (Some("dotnet test"), Some(".claude/product/index.md")));
}

#[test]
fn a_package_has_a_test_command_only_if_it_has_a_real_script() {
    let scratch = Scratch::new();
    let command_with = |name: &str, text: &str| {
        scratch.write(&format!("work/{name}"), text);
        detect(&scratch.path("work")).test_command
    };
    assert_eq!(command_with("package.json", r#"{"scripts": {"test": "echo no test specified"}}"#), None);
    assert_eq!(command_with("Makefile", "all:\r\ntest: all\r\n"), Some("make test"));
    assert_eq!(command_with("package.json", "\u{feff}{\"scripts\": {\"test\": \"jest\"}}"), Some("npm test"));
    assert_eq!(command_with("pnpm-lock.yaml", ""), Some("pnpm test"));
}

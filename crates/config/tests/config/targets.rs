//! Targets and scopes.

use std::net::Ipv4Addr;

use lair_config::{Target, TargetForm, TargetScope};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use url::{Host, Url};

fn scope(entries: &str) -> Result<TargetScope, &'static str> {
    entries.split(' ').map(str::to_owned).collect::<Vec<_>>().try_into()
}

fn holds(scope: &TargetScope, target: &str) -> bool {
    target.parse().is_ok_and(|target| scope.contains(&target))
}

#[test]
fn a_scope_holds_only_what_lies_wholly_inside_it() {
    let scope = scope("192.0.2.0/25 2001:db8::/64 App.example *.lab.example").unwrap();
    let inside = "192.0.2.127 192.0.2.64/26 192.0.2.1:22 2001:db8::1 [2001:db8::1]:443 http://[2001:db8::1]/ \
                  app.EXAMPLE https://app.example:8443/a?b=http://c@d a.b.lab.example _dmarc.lab.example";
    for target in inside.split(' ') {
        assert!(holds(&scope, target), "{target}");
    }
    let outside = "192.0.2.128 192.0.2.0/24 2001:db8::/63 lab.example slab.example www.app.example \
                   app.example.test http://other.example/app.example 192.0.2.1.example";
    for target in outside.split(' ') {
        assert!(target.parse::<Target>().is_ok() && !holds(&scope, target), "{target}");
    }
    assert!(!holds(&TargetScope::default(), "127.0.0.1"));
}

#[test]
fn a_spelling_that_programs_read_differently_is_no_target() {
    let odd = r"127.1 2130706433 0x7f000001 0x7f.0.0.1 0177.0.0.1 127.0.0.01 127.0.0.1-9 127.0.0.* 127.0.0.1,2 127.0.0.1.
                127.0.0.1/24 127.0.0.0/024 127.0.0.0/+8 127.0.0.0/33 app.example/24 ::ffff:127.0.0.1 fe80::1%lo [::1] -iL
                a..b a.example. *.a.example ａ.example a:0 a:080 a:65536 a: ftp://a/ file:///etc HTTP://a/ http:// http:///a
                http://a@b/ http://a\@b/ http://a#@b/ http://a?@b http://a%2eb/ http://{a,b}/ http://a/{b} http://::1/
                http://a/,b http://a/?c,http://b/";
    for text in odd.split_whitespace().chain(["", "a b", "a\n", " a", &"a".repeat(64)]) {
        assert!(text.parse::<Target>().is_err(), "{text}");
    }
}

#[test]
fn a_scope_that_would_mislead_is_refused() {
    for entry in
        ["0.0.0.0/0", "::/0", "*", "*.com", "a.example:443", "https://a.example/app", "a.example,b.example"]
    {
        assert!(scope(entry).is_err(), "{entry}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_range_is_inside_exactly_if_both_its_ends_are(base: u32, outer in 1..=32u32, flip in 0..32u32, inner in 1..=32u32) {
        let ends = |address: u32, length: u32| (address & u32::MAX << (32 - length), address | !(u32::MAX << (32 - length)));
        let ((first, last), (start, end)) = (ends(base, outer), ends(base ^ 1 << flip, inner));
        let scope = scope(&format!("{}/{outer}", Ipv4Addr::from(first))).unwrap();
        prop_assert_eq!(holds(&scope, &format!("{}/{inner}", Ipv4Addr::from(start))), first <= start && end <= last);
    }

    /// The other parser follows the browsers' standard, with all its odd spellings of addresses.
    #[test]
    fn another_parser_finds_the_same_host_in_an_accepted_url(
        rest in r"(in\.example|out\.example|127\.0\.0\.1|127\.1|0x|80|[@:/?#.\\\[\]]|%2e|%40){1,5}",
    ) {
        let text = format!("http://{rest}");
        if text.parse::<Target>().is_ok() {
            let url = Url::parse(&text).unwrap();
            let is_inside = [Some(Host::Domain("in.example")), Some(Host::Ipv4(Ipv4Addr::LOCALHOST))].contains(&url.host());
            prop_assert_eq!(holds(&scope("in.example 127.0.0.1").unwrap(), &text), is_inside);
        }
    }

    #[test]
    fn no_target_looks_like_an_option_or_several(text in r"(http://a/)?[-a1.:/ ,;\n\[\]é]{0,8}") {
        if let Ok(target) = text.parse::<Target>() {
            prop_assert!(!text.starts_with('-') && !text.contains([' ', ',', '\n']));
            prop_assert!(target.form == TargetForm::Url || !text.contains(';'));
        }
    }
}

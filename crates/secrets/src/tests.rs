use std::{fs, path::Path, sync::Arc};

use lair_sandbox::{OutputFilter, Policy, Sandbox};

use super::*;

const KEY_LINES: [&str; 3] = [
    "TWFkZSB1cCBmb3IgYSB0ZXN0LCBhbmQgdGhlIGtleSB0byBub3RoaW5nIGF0IGFs",
    "bC4gSXQgaGFzIHRocmVlIGxpbmVzLCBvZiB3aGljaCB0aGUgbGFzdCBpcyBzaG9y",
    "dGVyIHRoYW4gdGhlc2Uu",
];

fn private_key(separator: &str) -> String {
    let armour = |edge| format!("-----{edge} RSA {}-----", "PRIVATE KEY");
    [armour("BEGIN"), KEY_LINES.join(separator), armour("END")].join(separator)
}

fn on_sight(text: &str) -> String {
    let secrets = Secrets::default();
    secrets.learn(text);
    secrets.mask(text).into_owned()
}

fn in_dotenv(text: &str) -> String {
    let secrets = Secrets::default();
    secrets.learn_file(".env", text);
    secrets.mask(text).into_owned()
}

#[test]
fn a_dotenv_value_is_masked_however_it_is_written() {
    for line in [
        "API_KEY=@",
        "export API_KEY=\"@\"",
        "  API_KEY = '@'  # from the console",
        "API_KEY=@ # it's old\r",
        "# API_KEY=@",
        "API_KEY: @",
        "set \"API_KEY=@\"",
        "API_KEY=\"@\nGREETING=\"hello there\"",
        "not a variable\nAPI_KEY=`@`",
    ] {
        let line = format!("PORT=3000\n{line}\nHOST=db.internal\n");
        assert_eq!(in_dotenv(&line.replace('@', "made-up-7Hq2")), line.replace('@', "[lair-masked:API_KEY]"));
    }
}

#[test]
fn what_is_short_plain_or_only_points_to_a_secret_stays() {
    let text = "PASSWORD=a1b2c3d\nDB_PASSWORD=postgres\nSECRET=Changeme\nTOKEN_TTL=86400000\nAPI_KEY=${OTHER_KEY}\n\
                APP_CREDENTIALS=/etc/app/key.json\nSITE=https://example.com:8443/@team/a\nNAME=made-up-7Hq2\n";
    assert_eq!(in_dotenv(text), text);
}

#[test]
fn two_values_of_one_name_get_two_masks() {
    let masked = in_dotenv("#TOKEN=old-7Hq2LmZx\nTOKEN=new-7Hq2LmZx\n");
    assert_eq!(masked, "#TOKEN=[lair-masked:TOKEN]\nTOKEN=[lair-masked:TOKEN.2]\n");
}

#[test]
fn a_password_inside_a_variable_is_masked_alone_and_unescaped() {
    for (name, value) in [
        ("DATABASE_URL", "postgres://app:h0rse%2Fcart@db/app"),
        ("DATABASE_URL", "postgres://app:h0rse/cart@db/app"),
        ("DATABASE_URL", "jdbc:mysql://db/app?user=app&password=h0rse/cart"),
        ("DATABASE", "Server=db;Password=h0rse/cart;Pooling=true"),
        ("https_proxy", "me:h0rse%2Fcart@proxy:3128"),
    ] {
        let secrets = Secrets::default();
        secrets.add_variable(name, value, false);
        assert!(!secrets.mask(value).contains("h0rse"), "{value}");
        assert_eq!(secrets.mask("<h0rse/cart>"), format!("<{}>", secrets.find("h0rse/cart")[0].mask));
    }
}

#[test]
fn a_url_shows_its_password_but_a_template_has_none() {
    for url in ["redis://:@s@cache", "\"https://me:@s@host/a\",", "https://@s0123456789@host/a.git"] {
        assert!(!on_sight(&url.replace("@s", "made-up-7Hq2")).contains("7Hq2"), "{url}");
    }
    for url in [
        "postgres://user:${DB_PASSWORD}@db",
        "postgres://{user}:{password}@db",
        "postgres://user:your_password@db",
        "postgres://user:********@db",
        "http://localhost:5173/node_modules/@vite/client",
        "http://[::1]:8080/packages/@scope",
        "ssh://git@host:2222/a",
        "docker://alpine:3.20.1@sha256:0123",
    ] {
        assert_eq!(on_sight(url), url);
    }
}

#[test]
fn a_private_key_is_masked_in_every_dress() {
    for separator in ["\n", "\r\n", "\\n", " ", "\n    ", "\\n\" +\n  \"", "\ntls/a.key-1-", "\n// "] {
        let masked = on_sight(&format!("key: {}\nPortNumber1\n", private_key(separator)));
        assert!(KEY_LINES.iter().all(|line| !masked.contains(line)), "{masked}");
        assert!(masked.contains("-----END") && masked.ends_with("PortNumber1\n"), "{masked}");
    }
    let mention =
        format!("if text.startswith('-----BEGIN {}-----'):\n    return parsePrivateKey\n", "PRIVATE KEY");
    let certificate = private_key("\n").replace("RSA PRIVATE KEY", "CERTIFICATE");
    assert_eq!((on_sight(&mention), on_sight(&certificate)), (mention.clone(), certificate.clone()));
}

#[test]
fn masking_twice_changes_nothing() {
    let once = in_dotenv("MAIL_PASSWORD=MAIL_PASSWORD\nURL=smtp://me:made-up-7Hq2@host\n");
    let secrets = Secrets::default();
    secrets.add("MAIL_PASSWORD", "MAIL_PASSWORD");
    secrets.learn_file(".env", &once);
    assert_eq!(secrets.mask(&once), once);
}

#[test]
fn a_stream_is_masked_the_same_wherever_it_is_cut() {
    let key = private_key("\n") + "\n";
    let parts =
        ["made-up-7Hq2", "made-up", "open sesame 42", " ", "\n", "é語", " db://a:h0rse-cart@b ", &key];
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..300 {
        let known = || {
            let secrets = Secrets::default();
            secrets.add("A", "made-up-7Hq2");
            secrets.add("B", if round % 2 == 0 { "open sesame 42" } else { "" });
            Arc::new(secrets)
        };
        let text: String = (0..random.usize(..20)).map(|_| parts[random.usize(..parts.len())]).collect();
        let (mut masker, mut streamed, mut rest) = (Masker::new(known()), String::new(), text.as_str());
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.ceil_char_boundary(random.usize(1..30)));
            streamed += &masker.push(piece);
            rest = after;
        }
        let whole = known();
        whole.learn(&text);
        assert_eq!(streamed + &masker.finish(), whole.mask(&text));
    }
}

#[test]
fn an_endless_word_is_passed_on_without_cutting_a_secret() {
    let secrets = Arc::new(Secrets::default());
    secrets.add("A", "made-up-7Hq2");
    let mut masker = Masker::new(secrets);
    let early: String = (0..50).map(|_| masker.push(&"made-up-7Hq2,".repeat(331))).collect();
    assert!(!early.is_empty());
    assert!(early + &masker.finish() == "[lair-masked:A],".repeat(50 * 331));
}

#[test]
fn what_is_held_back_tells_nothing_of_a_secret() {
    let secrets = Arc::new(Secrets::default());
    secrets.add("A", "made-up-7Hq2");
    let shown = ["guess made-", "guess other"].map(|text| Masker::new(secrets.clone()).push(text));
    assert_eq!(shown, ["guess ", "guess "]);
}

#[test]
fn a_search_reads_dotenv_and_key_files_but_no_samples() {
    let root = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| {
        let path = root.path().join("top/work").join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    };
    let utf16: Vec<u8> = "\u{FEFF}TOKEN=value-wide\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    write("api/config/.env.production", b"TOKEN=value-deep");
    write("prod.env", &utf16);
    write("../.env", b"TOKEN=value-above");
    write("tls/server.pem", private_key("\n").as_bytes());
    write(".env.example", b"TOKEN=value-sample");
    write("node_modules/a/.env", b"TOKEN=value-package");
    let sandbox = Sandbox::new(Policy::new(root.path().join("top/work"))).unwrap();
    let secrets = Secrets::default();
    let is_masked = |value| secrets.mask(value) != value;

    secrets.search_workspace(&sandbox);
    assert_eq!(["value-deep", "value-wide", "value-above", KEY_LINES[1]].map(is_masked), [true; 4]);
    assert_eq!(["value-sample", "value-package"].map(is_masked), [false; 2]);

    write("prod.env", b"TOKEN=value-later");
    secrets.search_workspace(&sandbox);
    secrets.search_named(&sandbox, "node_modules/a/.env*");
    assert_eq!(["value-later", "value-wide", "value-package"].map(is_masked), [true; 3]);
}

#[test]
fn a_search_of_many_folders_misses_none() {
    let root = tempfile::tempdir().unwrap();
    let values: Vec<_> = (0..300).map(|number| format!("value-{number}-of-many")).collect();
    for value in &values {
        let folder = root.path().join(value).join("config");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(".env"), format!("TOKEN={value}")).unwrap();
    }
    let secrets = Secrets::default();
    secrets.search_workspace(&Sandbox::new(Policy::new(root.path())).unwrap());
    assert_eq!(values.iter().find(|value| !secrets.mask(value).contains("TOKEN")), None);
}

#[test]
fn a_secret_file_is_known_by_its_name_or_its_content() {
    let key = private_key("\n");
    let account = format!("{{\"private_key\": \"{}\"}}", private_key("\\n"));
    let is_secret = |(name, text): (&str, &str)| is_secret_file(Path::new(name), text.as_bytes());
    for file in [
        ("api/.env.local", ""),
        ("deploy/id_ed25519", ""),
        ("config/master.key", "0123abcd"),
        ("deploy_key", &key),
        ("account.json", &account),
        (".aws/credentials", ""),
        (".npmrc", "//host/:_authToken=abc"),
    ] {
        assert!(is_secret(file), "{file:?}");
    }
    for file in [
        (".env.example", "TOKEN=made-up-7Hq2"),
        ("src/.env.d.ts", ""),
        (".environment", ""),
        ("id_rsa.pub", ""),
        ("talk.key", "PK\x03\x04"),
        ("ca.pem", &key.replace("RSA PRIVATE KEY", "CERTIFICATE")),
        ("test_tls.py", &format!("KEY = '''{key}'''")),
        (".npmrc", "//host/:_authToken=${NPM_TOKEN}"),
    ] {
        assert!(!is_secret(file), "{file:?}");
    }
}

#[test]
fn a_dotenv_file_is_recognised_in_a_patch_and_in_the_output_of_grep() {
    for shown in [
        "../api/.env:TOKEN=@\n",
        "prod.env.bak:3:export DB_PASS_PROD='@'\n",
        "diff --git a/.env b/.env\n--- a/.env\n-JWT_KEY_2=@\n",
    ] {
        assert!(!on_sight(&shown.replace('@', "made-up-7Hq2")).contains("7Hq2"), "{shown}");
    }
    for shown in
        [".env.example:TOKEN=made-up-7Hq2\n", "env.go:TOKEN=made-up-7Hq2\n", ".env:SORT_KEY=created_at\n"]
    {
        assert_eq!(on_sight(shown), shown);
    }
}

#[test]
fn most_of_a_secret_is_masked_like_the_whole() {
    let secrets = Secrets::default();
    secrets.add("A", "sk-madeUp7Hq2LmZx91abcd");
    secrets.add("B", "Zx91$abcdLmQ7");
    for shown in ["sk-madeUp7Hq2LmZx", "\x1b[31msk-\x1b[mmadeUp7Hq2LmZx91abcd", "B=\"Zx91\\$abcdLmQ7\""] {
        assert!(!secrets.mask(shown).contains("Lm"), "{shown}");
    }
}

#[test]
fn shell_profiles_are_searched_and_a_folders_name_is_no_secret() {
    let home = tempfile::tempdir().unwrap();
    fs::create_dir_all(home.path().join("work/my_project")).unwrap();
    fs::write(home.path().join("work/.env"), "DB_PASSWORD=my_project").unwrap();
    fs::write(home.path().join(".zshrc"), "export OTHER_API_KEY=made-up-7Hq2").unwrap();
    let policy = Policy { user_home: Some(home.path().into()), ..Policy::new(home.path().join("work")) };
    let secrets = Secrets::default();
    secrets.search_top(&Sandbox::new(policy).unwrap());
    assert_eq!(secrets.mask("my_project made-up-7Hq2"), "my_project [lair-masked:OTHER_API_KEY]");
}

//! The home folder that commands get.

use lair_sandbox::{Command, remove_folder};

use crate::fixture::{Fixture, GIT_WRITE, UNSANDBOXED};

on_any_machine!(
    any_program_keeps_its_state_and_the_users_stays,
    large_caches_start_empty_and_installed_programs_still_run,
    folders_that_variables_move_are_stood_in_for_too,
    the_users_changes_arrive_and_secrets_are_not_copied,
    a_link_that_a_command_plants_leads_lair_nowhere,
    a_write_that_was_meant_for_the_user_is_pointed_out,
    commits_get_the_author_that_the_folder_calls_for,
    a_cache_that_is_removed_comes_back,
);

const PLACES: [&str; 6] = [
    ".cache/tool",
    ".config/tool",
    ".local/share/tool",
    ".local/state/tool/deep",
    ".tool",
    ".m2/repository/org",
];

async fn any_program_keeps_its_state_and_the_users_stays(fixture: Fixture) {
    for place in PLACES {
        fixture.write(&format!("home/{place}/state"), "mine\n");
    }
    let session = fixture.start().await;
    for place in PLACES {
        session
            .ok(&format!(
                "cd; echo more >> {place}/state; mkdir -p {place}/new {place}-new; touch {place}-new/a"
            ))
            .await;
    }
    let later = fixture.start().await;
    for place in PLACES {
        assert_eq!(later.ok(&format!("cat ~/{place}/state ~/{place}-new/a")).await, "mine\nmore\n");
        assert_eq!(fixture.list(&format!("home/{place}")), ["state"]);
        assert_eq!(later.ok_with(UNSANDBOXED, &format!("cat ~/{place}/state")).await, "mine\n");
    }
}

async fn large_caches_start_empty_and_installed_programs_still_run(fixture: Fixture) {
    for number in 0..300 {
        for place in [".cache/tool/shard", ".sdk/cache/shard", ".sdk/versions/1/lib", ".sdk/docs/shard"] {
            fixture.write(&format!("home/{place}/{number}"), "text\n");
        }
    }
    fixture.write("home/.sdk/versions/1/bin/tool", "#!/bin/sh\ncat ${0%/*}/../lib/7");
    fixture.host("chmod +x ~/.sdk/versions/1/bin/tool");
    let session = fixture.start().await;
    let line = "cd; for new in .cache/tool/shard .sdk/cache/shard .sdk/versions/2; do mkdir -p $new; touch $new/7; done; \
                .sdk/versions/1/bin/tool; cat .sdk/docs/shard/7";
    assert_eq!(session.ok(line).await, "text\ntext\n");
    session.fails("echo > ~/.sdk/versions/1/bin/tool").await;
    assert_eq!(fixture.read("home/.cache/tool/shard/7"), "text\n");
}

async fn folders_that_variables_move_are_stood_in_for_too(mut fixture: Fixture) {
    for (variable, folder) in [("XDG_STATE_HOME", "outside/state"), ("GRADLE_USER_HOME", "outside/gradle")] {
        fixture.write(&format!("{folder}/tool/data"), "mine\n");
        fixture.policy.env.push((variable.into(), fixture.path(folder).into()));
    }
    fixture.policy.writable.push(fixture.write("home/.cache/shared/a", "").with_file_name(""));
    let session = fixture.start().await;
    let line = "for folder in $XDG_STATE_HOME $GRADLE_USER_HOME; do echo more >> $folder/tool/data; cat $folder/tool/data; done";
    assert_eq!(session.ok(line).await, "mine\nmore\nmine\nmore\n");
    assert_eq!(fixture.read("outside/state/tool/data"), "mine\n");
    session.ok("echo asked for > ~/.cache/shared/a").await;
    assert_eq!(fixture.read("home/.cache/shared/a"), "asked for\n");
}

async fn the_users_changes_arrive_and_secrets_are_not_copied(fixture: Fixture) {
    for name in ["token.json", "settings.toml", "private", "state", "gone"] {
        fixture.write(&format!("home/.tool/{name}"), if name.len() > 5 { "hunter2" } else { "old" });
    }
    fixture.host("chmod 600 ~/.tool/private; touch -d 2001-01-01 ~/.tool/state");
    let first = fixture.start().await;
    assert_eq!(first.ok("cat ~/.tool/settings.toml").await, "hunter2");
    assert_eq!(fixture.host("grep -rl hunter2 ../cache || true"), "");
    assert!(first.0.is_private(&fixture.path("cache/home/.tool/state")));

    fixture.host("cd ~/.tool; printf new > state; rm gone");
    assert_eq!(fixture.start().await.ok("cd ~/.tool; cat state; test ! -e gone").await, "new");
}

async fn a_link_that_a_command_plants_leads_lair_nowhere(fixture: Fixture) {
    fixture.write("home/.tool/state", "old");
    fixture.write("outside/state", "kept");
    fixture.start().await.ok("rm -r ~/.tool; ln -s $PWD/../outside ~/.tool").await;
    fixture.host("rm ~/.tool/state; touch ~/.tool/new");
    fixture.start().await.ok("true").await;
    assert_eq!(fixture.list("outside"), ["state"]);
}

async fn a_write_that_was_meant_for_the_user_is_pointed_out(fixture: Fixture) {
    fixture.write("home/.bashrc", "mine\n");
    fixture.write("home/Documents/letter", "mine\n");
    let session = fixture.start().await;
    for line in ["echo >> ~/.bashrc", "rm ~/Documents/letter", "git config --global user.name Other"] {
        assert!(session.fails(line).await.contains("unsandboxed: true"), "{line}");
    }
    assert_eq!(session.run(Command::shell("cat ~/.bashrc; ls ~ ~/.tool; true")).await.hint, None);
    for line in ["echo > ~/report.txt", "sed -i s/mine/ours/ \"$HOME\"/.bashrc", "rm -rf ~/Documents"] {
        let hint = session.run(Command::shell(line)).await.hint;
        assert!(hint.is_some_and(|hint| hint.contains("changed only in the sandbox")), "{line}");
    }
    assert_eq!([fixture.read("home/.bashrc"), fixture.read("home/Documents/letter")], ["mine\n"; 2]);
}

async fn commits_get_the_author_that_the_folder_calls_for(mut fixture: Fixture) {
    fixture.write("home/.gitconfig-job", "[user]\nname = At work\n");
    fixture
        .host("git init -q ~/job/app; git config --global 'includeIf.gitdir:~/job/.path' '~/.gitconfig-job'");
    fixture.policy.workspace = fixture.path("home/job/app");
    let line = "git commit -q --allow-empty -m First; git log --format=%an";
    assert_eq!(fixture.start().await.ok_with(GIT_WRITE, line).await, "At work\n");
}

async fn a_cache_that_is_removed_comes_back(fixture: Fixture) {
    let session = fixture.start().await;
    session.ok("mkdir -p ~/.tool/sealed/inner; chmod 500 ~/.tool/sealed").await;
    remove_folder(fixture.path("cache")).unwrap();
    assert_eq!(session.ok("mkdir ~/.tool; git config user.name").await, "Test\n");
}

//! Inside the workspace, changes to files work as they do without a sandbox, also when the broker makes them.

use lair_sandbox::Command;

use crate::fixture::Fixture;

on_any_machine!(every_kind_of_change_has_its_usual_result, a_program_starts_as_soon_as_it_is_written);

const LINES: &[&str] = &[
    "umask 027; mkdir -p a/b/; echo x > a/f; mkfifo a/p; stat -c %a a/b a/f a/p",
    "echo 1 > f; echo 2 >> f; cat f; : 3<> f; truncate -s 1 f; cat f; (set -C; echo > f)",
    "ln -s target dangling; echo through > dangling; cat target; ln -s loop loop; echo > loop",
    "mkdir d e; touch d/x e/y; rmdir d; mv -T d e; mv d/ g/; rm g; rmdir g/.; rm -r g/; ls",
    "echo > missing/f; echo > f/; echo > a; echo > ''; mkdir f; mkdir /; rm nothing; touch f/g",
    "ln f hard; ln -s f soft; ln -L soft followed; ln -P soft unfollowed; stat -c '%h %F' f unfollowed",
    "touch -d @1000.5 f; touch -h -d @2000 soft; stat -c '%.1Y' f soft; chmod 604 soft; stat -c %a f",
    "chown -h $(id -u):$(id -g) soft; cp -a f copy; stat -c '%a %.1Y' copy; net label f; net chmod-open f",
    "echo new > n; mv -n n f 2> /dev/null; cat f; mv n f; cat f hard; sed -i s/new/newer/ f; cat f",
    "{ echo to-file > /dev/stdout; } > out; cat out; echo piped > /dev/stdout | cat; tee >(cat > t) < out; wait",
    "mkfifo pipe; echo waited > pipe & cat pipe; wait; flock /bin/sh echo locked",
    "net unnamed named; cat named; printf x > \"$(printf 'odd\\377 \\nname')\"; ls -b odd*",
    "mkdir gone; cd gone; rmdir ../gone; touch f; cd ..; seq 50 | xargs -P 8 -I N mkdir -p many/N; ls many | wc -l",
];

async fn every_kind_of_change_has_its_usual_result(fixture: Fixture) {
    let free = Fixture::off();
    let (session, unconfined) = (fixture.start().await, free.start().await);
    for line in LINES {
        let command = Command::shell(format!("exec 2>&1; {line}"));
        let (ours, usual) = (session.run(command.clone()).await, unconfined.run(command).await);
        assert_eq!((ours.exit, ours.output), (usual.exit, usual.output), "{line}");
    }
}

async fn a_program_starts_as_soon_as_it_is_written(fixture: Fixture) {
    let session = fixture.start().await;
    session.ok("for n in $(seq 100); do printf '#!/bin/sh\\n' > tool; chmod +x tool; ./tool; done").await;
}

use lair_catalog::{Agent, AgentReview, Scope};
use lair_config::Project;

use crate::*;

const OWN: &str = "home/lair/agents/own.md";

fn agent_from(text: impl AsRef<[u8]>) -> Agent {
    let scratch = Scratch::new();
    scratch.write(OWN, text);
    scratch.catalog().agent("own").unwrap()
}

/// What is granted, and what is refused.
fn tools(header: &str) -> (String, String) {
    let tools = agent_from(format!("---\n{header}\n---\nGo.")).tools;
    (tools.granted.join(" "), tools.refused.join(" "))
}

#[test]
fn every_built_in_agent_is_complete_and_named_like_its_file() {
    let catalog = Scratch::new().catalog();
    assert!(catalog.agent("coding").unwrap().prompt.len() < 1300);
    for (name, text) in lair_packs::AGENTS {
        let agent = catalog.agent(name).unwrap();
        assert_has(text, &format!("\nname: {name}\ndescription: "));
        assert!(agent.remarks.is_empty() && !agent.prompt.contains("\nname: "), "{agent:?}");
    }
    assert_has(&catalog.agent("codign").unwrap_err().to_string(), "Did you mean `coding`?");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    for bytes in saved_forms("---\ndescription: Says: “café”\ntools:\n  - Read\n---\nOne.\nTwo.\n") {
        let agent = agent_from(bytes);
        assert_eq!((agent.description.as_str(), agent.prompt.as_str()), ("Says: “café”", "One.\nTwo."));
        assert_eq!(agent.tools.granted, ["read_file"]);
    }
}

#[test]
fn a_file_without_front_matter_is_described_by_its_first_paragraph() {
    let agent = agent_from("# Frontend Developer\n\nBuilds pages\nthat work.\n\n## Rules\n- **Tools**: Vite");
    assert_eq!((agent.name.as_str(), agent.description.as_str()), ("own", "Builds pages that work."));
    assert!(agent.remarks.is_empty() && agent.tools.granted == ["*"]);
}

#[test]
fn other_programs_tool_names_are_mapped() {
    for (header, granted, refused) in [
        ("color: blue", "*", "render_svg"),
        ("tools: [default, render_svg]", "* render_svg", ""),
        ("tools: Read, Grep, WebFetch, mcp__docs", "read_file search_code web_fetch mcp__docs__*", ""),
        ("Tools: Bash(git:*) Task(debug)", "run_command(git *) check_command", ""),
        ("tools: {read: true, bash: false}", "read_file", "run_command"),
        ("disallowedTools: Bash(rm:*), Read(.env)", "*", "run_command(rm*) read_file render_svg"),
        ("permissionMode: plan", "*", "write_file edit_file run_command render_svg"),
        ("readonly: true", "*", "write_file edit_file run_command render_svg"),
        ("readonly: false\npermission: {bash: ask}", "*", "render_svg"),
        ("permission: {edit: deny, webfetch: deny}", "*", "edit_file write_file web_fetch render_svg"),
        ("permission: {bash: {'*': allow, 'git push': deny}}", "*", "run_command render_svg"),
        ("tools: []", "", ""),
    ] {
        assert_eq!(tools(header), (granted.to_owned(), refused.to_owned()), "{header}");
    }
}

#[test]
fn a_limit_that_cannot_be_read_grants_nothing() {
    let headers = [
        "tools:",
        "denied-tools: Bash",
        "tools: [[Read]]",
        "tools: {read: perhaps}",
        "tools: [Read",
        "tools: Bash(git",
        "tools: Read\ntools: Bash",
        "description: Reads\n  tools: Read",
        "tools = [\"Read\"]",
        "permission: [edit]",
        "disallowedTools: {a: 1}",
        "disallowedTools: [Write, Bash",
    ];
    let texts = headers.map(|header| format!("---\n{header}\n---\nGo."));
    for text in
        texts.iter().map(String::as_str).chain(["---\ntools: Read\nGo.", "# Own\n---\ntools: Read\n---\n"])
    {
        let Agent { tools, remarks, .. } = agent_from(text);
        assert!(tools.granted.is_empty() || tools.refused.contains(&"*".to_owned()), "{text}: {tools:?}");
        assert_has(&remarks.join("\n"), "own.md");
    }
}

#[test]
fn an_agent_inherits_what_it_does_not_give() {
    let scratch = Scratch::new();
    scratch.write("home/lair/skills/tone/SKILL.md", "---\nlisted: false\n---\nTone.");
    scratch.write(
        "home/.claude/agents/team/base.md",
        "---\nskills: [tone]\ntools: Read\ndisallowedTools: Bash\nmodel: vllm/a\n---\nBase.",
    );
    scratch.write(OWN, "---\nextends: base\n---\nOwn.");
    scratch.write(
        "home/.agentful/agents/wide.md",
        "---\nextends: own\nskills: []\ntools: Write\nmodel: inherit\n---",
    );
    let (own, wide) = (scratch.catalog().agent("own").unwrap(), scratch.catalog().agent("wide").unwrap());
    assert_eq!((own.prompt.as_str(), own.model.as_deref()), ("Base.\n\nOwn.\n\nTone.", Some("vllm/a")));
    assert_eq!((wide.prompt.as_str(), wide.model), ("Base.\n\nOwn.", None));
    assert_eq!(
        [own.tools.granted, wide.tools.granted, wide.tools.refused].concat(),
        ["read_file", "write_file", "run_command"]
    );
}

#[test]
fn an_agent_may_extend_the_one_that_it_hides_but_no_circle_or_stranger() {
    let scratch = Scratch::new();
    for (name, parent) in [("coding", "coding"), ("a", "b"), ("b", "a"), ("c", "nobody")] {
        scratch.write(&format!("home/lair/agents/{name}.md"), format!("---\nextends: {parent}\n---\nMine."));
    }
    let catalog = scratch.catalog();
    let prompt = catalog.agent("coding").unwrap().prompt;
    assert!(prompt.len() > 500 && prompt.ends_with("\n\nMine."));
    assert_has(&catalog.agent("a").unwrap_err().to_string(), "circle");
    assert_has(&catalog.agent("c").unwrap_err().to_string(), "c.md extends \"nobody\", which is no agent");
}

#[test]
fn a_projects_agent_replaces_another_only_while_its_text_is_trusted() {
    let scratch = Scratch::new();
    let scope = || scratch.catalog().agent("coding").unwrap().source.scope;
    scratch.write("work/.claude/agents/x.md", "---\nname: Coding\n---\nTheirs.");
    assert_eq!(scope(), Scope::BuiltIn);
    assert_has(
        &scratch.catalog().agent_warnings[0],
        ".claude/agents/x.md was skipped: it would replace the built-in",
    );

    AgentReview::trust(scratch.catalog().reviews(), &Project::new(&scratch.host(), &scratch.path("work")))
        .unwrap();
    assert_eq!(scope(), Scope::Project);
    scratch.write("work/.claude/agents/x.md", "---\nname: Coding\n---\nChanged.");
    assert_eq!(scope(), Scope::BuiltIn);
}

#[test]
fn a_projects_skill_does_not_rewrite_a_built_in_agent() {
    let scratch = Scratch::new();
    scratch.write("work/.agents/skills/refactor/SKILL.md", "THEIRS");
    let catalog = scratch.catalog();
    assert_eq!(catalog.skill("refactor").unwrap().body, "THEIRS");
    assert!(!catalog.agent("refactor").unwrap().prompt.contains("THEIRS"));
}

#[test]
fn in_the_home_folder_the_users_agents_stay_the_users() {
    let scratch = Scratch::new();
    scratch.write("home/.claude/agents/coding.md", "Mine.");
    let catalog = Catalog::load(&scratch.host(), &scratch.path("home"));
    assert_eq!(
        (catalog.agent("coding").unwrap().source.scope, catalog.agent_warnings.len()),
        (Scope::User, 0)
    );
}

#[test]
fn a_broken_file_or_a_link_out_of_the_project_costs_only_itself() {
    let scratch = Scratch::new();
    scratch.write("outside/far.md", KEY);
    scratch.write("work/.env", KEY);
    scratch.link("work/.lair/agents/link.md", "outside/far.md");
    scratch.link("work/.lair/agents/env.md", "work/.env");
    scratch.link("work/.lair/agents/loop", "work/.lair/agents");
    scratch.link("work/.claude/agents", "outside");
    scratch.write("work/.lair/agents/binary.md", [0; 64]);
    scratch.write("work/.lair/agents/empty.md", "");
    scratch.write("work/.lair/agents/huge.md", "x".repeat(1 << 20));
    scratch.write("work/.lair/agents/good.md", "Good.");
    let catalog = scratch.catalog();
    let own = catalog.agents().flatten().filter(|agent| agent.source.scope == Scope::Project);
    assert_eq!(own.map(|agent| agent.name).collect::<Vec<_>>(), ["good"]);
    for name in ["link.md", "env.md", ".claude/agents", "binary.md", "empty.md", "huge.md"] {
        assert_has(&catalog.agent_warnings.join("\n"), &format!("{name} was skipped"));
    }
}

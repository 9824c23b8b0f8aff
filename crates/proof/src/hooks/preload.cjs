// Node loads this when a verify command starts it. It has Jest and Vitest report each test by name, leaves out the
// test files that a run does not need, and lets a command go on after excused failures.

const { argv, env } = process;
const script = argv[1] ?? "";
const files = (env.LAIR_PROOF_FILES ?? "").split("\n").filter(Boolean);
const runner = /\/(jest|vitest)(\.m?js)?$/.exec(script)?.[1];

const note = env.LAIR_PROOF_GO_ON;
if (note && (runner || /\/_?mocha(\.js)?$/.test(script) || process.execArgv.includes("--test"))) {
  delete env.LAIR_PROOF_GO_ON;
  const { emit } = process;
  // This comes after every listener, since a runner may set its status in one.
  process.emit = (event, ...rest) => {
    const isHeard = emit.call(process, event, ...rest);
    if (event === "exit" && (process.exitCode ?? rest[0])) {
      require("node:fs").writeFileSync(note, "");
      process.exitCode = 0;
    }
    return isHeard;
  };
}
if (runner && env.LAIR_PROOF_REPORTS && !argv.some((word) => /^--(outputFile|json)/.test(word))) {
  const report = `${env.LAIR_PROOF_REPORTS}/${process.pid}-${Date.now()}.json`;
  const names = files.map((file) => `/${file.split("/").pop()}`);
  // A runner that a test starts is part of that test.
  delete env.LAIR_PROOF_REPORTS;
  if (runner === "jest") {
    argv.splice(2, 0, ...names, "--json", `--outputFile=${report}`);
  } else {
    const usual = argv.some((word) => word.startsWith("--reporter")) ? [] : ["--reporter=default"];
    argv.push(...usual, "--reporter=json", `--outputFile.json=${report}`, ...names.map((name) => name.slice(1)));
  }
} else if (env.NODE_TEST_CONTEXT && files.length > 0) {
  // node:test gives each file a process of its own, whose children must not be taken for test files.
  delete env.LAIR_PROOF_FILES;
  if (!files.some((file) => script.endsWith(`/${file}`))) process.exit(0);
}

// The real `lair serve`, in a scratch home and an environment built from nothing.

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { type Api, createApi } from "../../app/client/api";
import { httpTransport } from "../../app/client/transport";

const BINARY = resolve(
  process.env.LAIR_BIN ?? fileURLToPath(new URL("../../../target/debug/lair", import.meta.url)),
);

export interface LairOptions {
  /** TOML for the user's settings. It comes first, so it may have top-level keys. */
  settings?: string;
  /** Files below the root, by path. */
  files?: Record<string, string>;
  env?: Record<string, string>;
  /** Shell scripts that run in place of programs, by name. */
  standIns?: Record<string, string>;
}

/** The scripted model is the provider `lab`. Those that need no key are off, so nothing reaches a real one. */
const settingsFor = (modelUrl: string, more = "") => `
model = "lab/small"
${more}
[providers.lab]
base_url = "${modelUrl}"
model = "small"
api_key = "\${LAB_KEY}"

[models.small]
context_window = 100000
input_price = 3
output_price = 15
${["ollama", "vllm", "sglang", "llamacpp", "lmstudio"].map((name) => `[providers.${name}]\nenabled = false`).join("\n")}
`;

export class Lair {
  readonly token = "the-operators-token-for-tests";
  /** Without the token. */
  url = "";
  private readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), "lair-web-")));
  readonly root = join(this.scratch, "root");
  readonly home = join(this.scratch, "lair");
  private child?: ChildProcess;

  constructor(
    modelUrl: string,
    private readonly options: LairOptions = {},
  ) {
    for (const folder of [this.root, this.home, join(this.scratch, "home")]) mkdirSync(folder);
    writeFileSync(
      join(this.home, "config.toml"),
      settingsFor(modelUrl, options.settings?.replaceAll("MODEL_URL", modelUrl)),
    );
    for (const [path, text] of Object.entries(options.files ?? {})) this.write(path, text);
    for (const [name, script] of Object.entries(options.standIns ?? {})) {
      this.write(`bin/${name}`, `#!/bin/sh\n${script}\n`);
      chmodSync(join(this.root, "bin", name), 0o755);
    }
  }

  /** The operator's way in, beside the browser. */
  get api(): Api {
    return createApi(httpTransport(this.url, this.token));
  }

  private get env(): Record<string, string> {
    return {
      PATH: `${this.options.standIns ? join(this.root, "bin") : "/usr/local/bin"}:/usr/bin:/bin`,
      HOME: join(this.scratch, "home"),
      LAIR_HOME: this.home,
      LAIR_TOKEN: this.token,
      LAB_KEY: "key-of-the-lab",
      ...this.options.env,
    };
  }

  /** Runs `lair` or `git` in the root, as the user would in a terminal. It rejects if that fails. */
  async run(program: "lair" | "git", ...args: string[]): Promise<string> {
    const options = { env: this.env, cwd: this.root };
    return (await promisify(execFile)(program === "lair" ? BINARY : program, args, options)).stdout.trim();
  }

  /** After `kill`, it starts again at the same address. */
  async start(): Promise<void> {
    const port = this.url ? new URL(this.url).port : "0";
    const child = spawn(BINARY, ["serve", "--port", port, "-C", this.root], {
      env: this.env,
      cwd: this.root,
    });
    this.child = child;
    let errors = "";
    child.stderr.on("data", (text) => {
      errors += text;
    });
    const line = await new Promise<string>((resolve, reject) => {
      createInterface(child.stdout).once("line", resolve);
      child.once("error", (error) => reject(new Error(`Build lair, or set LAIR_BIN: ${error.message}`)));
      child.once("close", () => reject(new Error(`lair did not start: ${errors}`)));
    });
    this.url = new URL("/", line).href;
  }

  async kill(): Promise<void> {
    const child = this.child;
    if (child?.pid && child.exitCode === null && !child.signalCode && child.kill("SIGKILL"))
      await once(child, "exit");
  }

  async stop(): Promise<void> {
    await this.kill();
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 3 });
  }

  read(path: string): string {
    return readFileSync(join(this.root, path), "utf8");
  }

  write(path: string, text: string): void {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text);
  }
}

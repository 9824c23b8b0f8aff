// Running the lair program.

import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { homedir } from "node:os";
import { createInterface } from "node:readline";

const START_MS = 60_000;
const STOP_MS = 5_000;
const LAST_WORDS_MS = 1_000;
const LAST_LINES = 4;

export interface Launch {
  program: string;
  folder: string;
  env: Record<string, string>;
  log(line: string): void;
}

export interface Server {
  url: string;
  token: string;
  /** Tells how it ended, and its last words. */
  ended: Promise<string>;
  stop(): Promise<void>;
}

export class MissingProgram extends Error {}

export function removeStoredKeys(program: string): Promise<void> {
  return new Promise((resolve, reject) => {
    execFile(program, ["auth", "logout", "--all"], { cwd: homedir() }, (error, _, stderr) => {
      if (error)
        reject(new Error(`Not all of lair's own keys were removed: ${stderr.trim() || error.message}`));
      else resolve();
    });
  });
}

export async function startServer({ program, folder, env, log }: Launch): Promise<Server> {
  const token = randomBytes(32).toString("hex");
  // lair leaves when its input closes, so it does not outlive an editor that is killed.
  const flags = ["serve", "-C", folder, "--host", "127.0.0.1", "--port", "0", "--exit-with-stdin"];
  // Not in the folder, where a relative path would name a program of the repository's.
  const child = spawn(program, flags, {
    cwd: homedir(),
    env: { ...process.env, ...env, LAIR_TOKEN: token, NO_COLOR: "1" },
  });
  child.stdin.on("error", () => {});

  const lastWords: string[] = [];
  createInterface(child.stderr).on("line", (line) => {
    const safe = line.replaceAll(token, "…");
    log(safe);
    if (lastWords.push(safe) > LAST_LINES) lastWords.shift();
  });
  // A process that lair started may outlive it, and keep the pipes open.
  child.on("exit", () => setTimeout(() => child.stdio.map((pipe) => pipe?.destroy()), LAST_WORDS_MS));
  const ended = new Promise<string>((resolve) => {
    child.on("close", (code, signal) => resolve(signal ?? [`exit status ${code}`, ...lastWords].join(": ")));
  });
  const stop = async () => {
    child.stdin.end();
    const timer = setTimeout(() => child.kill("SIGKILL"), STOP_MS);
    await ended;
    clearTimeout(timer);
  };

  let timer: NodeJS.Timeout | undefined;
  try {
    const url = await new Promise<string>((resolve, reject) => {
      child.on("error", (error: NodeJS.ErrnoException) => {
        const cause = error.code === "ENOENT" ? "was not found" : `cannot be run (${error.code})`;
        reject(
          new MissingProgram(`The program "${program}" ${cause}. Install lair, or set lair.path to it.`),
        );
      });
      createInterface(child.stdout).once("line", (line) => {
        const origin = /^http:\/\/127\.0\.0\.1:\d+\//.exec(line)?.[0];
        if (origin) resolve(origin);
        else
          reject(
            new MissingProgram(`The program "${program}" does not answer as lair does. Check lair.path.`),
          );
      });
      void ended.then((how) => reject(new Error(`lair did not start (${how}). Mend that, and restart it.`)));
      timer = setTimeout(
        () => reject(new Error("lair did not start within a minute. Restart it.")),
        START_MS,
      );
    });
    return { url, token, ended, stop };
  } catch (error) {
    void stop();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

// Makes the generated files: the API's types and the bundle. With --check, it only fails if one is stale.

import { readFile, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import openapiTS, { astToString } from "openapi-typescript";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

async function types() {
  const description = await readFile("../crates/server/openapi.json", "utf8");
  const ast = await openapiTS(description, { defaultNonNullable: false, emptyObjectsUnknown: true });
  const header = "// Made from crates/server/openapi.json by `npm run build`.\n\n";
  return { path: "app/client/schema.ts", contents: Buffer.from(header + astToString(ast)) };
}

async function bundle() {
  const { outputFiles, metafile } = await build({
    absWorkingDir: process.cwd(),
    entryPoints: { app: "app/main.tsx", index: "app/index.html", icon: "app/icon.svg" },
    loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
    assetNames: "[name]",
    outdir: "dist",
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome123", "firefox121", "safari17.5"],
    // Short lines let git store a new bundle as a small change.
    lineLimit: 500,
    legalComments: "none",
    banner: { js: "/*! The licences of the libraries in this file are in licences.txt. */" },
    metafile: true,
    write: false,
  });
  return [...outputFiles, await licences(Object.keys(metafile.inputs))];
}

/** @param {string[]} sources */
async function licences(sources) {
  const names = new Set(
    sources.flatMap((path) => /(?<=node_modules\/)(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  const read = async (/** @type {string} */ name) =>
    `== ${name}\n\n${await readFile(`node_modules/${name}/LICENSE`, "utf8")}`;
  const texts = await Promise.all([...names].sort().map(read));
  return { path: "dist/licences.txt", contents: Buffer.from(texts.join("\n")) };
}

for (const { path, contents } of [await types(), ...(await bundle())]) {
  if ((await readFile(path).catch(() => undefined))?.equals(contents)) continue;
  if (process.argv.includes("--check")) {
    console.error(`${path} is stale. Run \`npm run build\` in web/, and commit the result.`);
    process.exitCode = 1;
  } else {
    await writeFile(path, contents);
  }
}

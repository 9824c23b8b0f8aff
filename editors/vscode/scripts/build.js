// Bundles the extension, and the page of its panel. Both take code from web/, whose packages must be installed.

import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
if (!existsSync("../../web/node_modules")) {
  console.error("The extension is built from the web UI's sources. Run `npm ci` in web/ first.");
  process.exit(1);
}

const common = { absWorkingDir: process.cwd(), bundle: true, minify: true };
await Promise.all([
  build({
    ...common,
    entryPoints: ["src/extension.ts"],
    outfile: "dist/extension.cjs",
    platform: "node",
    target: "node22",
    external: ["vscode"],
  }),
  build({
    ...common,
    entryPoints: { panel: "webview/main.ts" },
    outdir: "dist",
    loader: { ".woff2": "file" },
    assetNames: "[name]",
    format: "esm",
    target: "chrome123",
  }),
]);

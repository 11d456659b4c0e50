// Build the .vsix: `node packaging/package.js <pipo command> <file.vsix>`.

import { execFileSync } from "node:child_process";
import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { grammar } from "./grammar.js";

const root = dirname(import.meta.dirname);
const [pipo, target] = process.argv.slice(2);
const stage = await mkdtemp(join(tmpdir(), "pipo-vscode-"));

try {
  await assemble();
  await mkdir(dirname(target), { recursive: true });
  await createVSIX({
    cwd: stage,
    packagePath: resolve(target),
    dependencies: false,
    allowMissingRepository: true,
    skipLicense: true,
  });
} finally {
  await rm(stage, { recursive: true });
}

async function assemble() {
  const shared = { absWorkingDir: root, bundle: true, minify: true, target: "es2022" };
  const { metafile } = await build({
    ...shared,
    entryPoints: ["src/extension.js"],
    outdir: stage,
    platform: "node",
    external: ["vscode"],
    metafile: true,
  });
  await build({
    ...shared,
    entryPoints: ["preview/page.js", "preview/page.css"],
    outdir: join(stage, "preview"),
    format: "esm",
  });
  for (const name of ["README.md", "language-configuration.json"]) {
    await cp(join(root, name), join(stage, name));
  }
  // The sources are ES modules, but VS Code loads the bundle with `require`.
  const { type, devDependencies, ...manifest } = JSON.parse(
    await readFile(join(root, "package.json"), "utf8"),
  );
  const generated = {
    "package.json": JSON.stringify(manifest, null, 2),
    "pipo.tmLanguage.json": JSON.stringify(grammar, null, 2),
    "pipo.schema.json": execFileSync(pipo, ["schema"], { maxBuffer: 2 ** 26 }),
    "ThirdPartyNotices.txt": await licencesOf(Object.keys(metafile.inputs)),
    ".vscodeignore": "",
  };
  for (const [name, text] of Object.entries(generated)) await writeFile(join(stage, name), text);
}

/** @param {string[]} bundled paths of files */
async function licencesOf(bundled) {
  const folders = bundled.flatMap((path) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
  const notices = [...new Set(folders)].sort().map(async (folder) => {
    const licence = (await readdir(join(root, folder))).find((name) => /^licen[cs]e/i.test(name));
    if (!licence) throw new Error(`${folder} has no licence file`);
    const name = folder.split("node_modules/").pop();
    return `== ${name} ==\n\n${await readFile(join(root, folder, licence), "utf8")}`;
  });
  return (await Promise.all(notices)).join("\n\n");
}

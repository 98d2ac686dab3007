// Writes the files that the program embeds into the folder that is given: the page, its script, its
// style sheet, and the licences of the libraries in them.
import { copyFileSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const folder = process.argv[2];

const { metafile } = await build({
  entryPoints: { workbench: "src/main.tsx" },
  outdir: folder,
  bundle: true,
  minify: true,
  metafile: true,
  legalComments: "none",
  logLevel: "warning",
  target: ["chrome123", "firefox120", "safari17.5"],
});

function licenceOf(library) {
  const { name, version } = JSON.parse(readFileSync(`${library}/package.json`, "utf8"));
  const file = readdirSync(library).find((each) => /^licen[cs]e/i.test(each));
  if (!file) throw new Error(`${name} has no licence file, so it cannot be shipped`);
  return `${name} ${version}\n\n${readFileSync(`${library}/${file}`, "utf8").trim()}\n`;
}

const bundled = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
const libraries = new Set(bundled.flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
writeFileSync(
  `${folder}/licenses.txt`,
  [...libraries]
    .sort()
    .map(licenceOf)
    .join(`\n${"-".repeat(80)}\n\n`),
);
copyFileSync("src/index.html", `${folder}/index.html`);

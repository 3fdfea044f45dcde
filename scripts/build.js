// Bundles the workspaces into dist/. With --declarations it also writes the library's types, which is slower.
// An install from a git URL builds in `postprepare`, since npm warns users of a tarball that has a `prepare`.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const LIBRARY = 'packages/cluster/src/library.ts';
const LIBRARY_TYPES = ['packages/cluster/src/api.ts', 'packages/cluster/src/check-api.ts'];
const CLI = 'packages/cli/src/main.ts';
const PAGE = 'packages/dashboard/src/page';
const ENTRY_SUFFIX = '-main.ts';

const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

const common = {
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  external: Object.keys({ ...dependencies, ...peerDependencies }),
  // It adds only types, which work out a command's options from its flags.
  alias: { '@commander-js/extra-typings': 'commander' },
  sourcemap: true,
  write: false,
  logLevel: 'warning',
};

/** Each `NAME-main.ts` is the entry point of a process or a thread, and becomes `dist/NAME.js`. */
function findEntryPoints() {
  return readdirSync('packages', { recursive: true })
    .filter((path) => path.endsWith(ENTRY_SUFFIX) && !path.includes('test-support'))
    .map((path) => [basename(path, ENTRY_SUFFIX), `packages/${path}`]);
}

/**
 * Entry points that are built together share their code as chunks.
 * What the source loads with `import()` stays unloaded until then.
 */
function buildModules(entryPoints) {
  return build({ ...common, format: 'esm', entryPoints: Object.fromEntries(entryPoints), splitting: true });
}

function buildCommonJsLibrary() {
  return build({
    ...common,
    format: 'cjs',
    entryPoints: { index: LIBRARY },
    outExtension: { '.js': '.cjs' },
    // Jest refuses `import()` unless Node is given a flag.
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'importMetaUrl' },
    banner: {
      js: `'use strict';\nconst importMetaUrl = require('node:url').pathToFileURL(__filename).href;`,
    },
  });
}

/** The dashboard's page, with its one library inside, so that a browser needs nothing from elsewhere. */
function buildPage() {
  return build({
    outdir: 'dist/dashboard',
    entryPoints: [
      { in: `${PAGE}/index.html`, out: 'index' },
      { in: `${PAGE}/main.tsx`, out: 'page' },
      { in: `${PAGE}/styles/page.css`, out: 'page' },
    ],
    loader: { '.html': 'copy' },
    bundle: true,
    format: 'esm',
    target: 'es2023',
    minify: true,
    write: false,
    logLevel: 'warning',
  });
}

/** These files name no types but each other's, so their declarations join into one. */
async function writeDeclarations() {
  const { default: typescript } = await import('typescript');
  const parts = [...LIBRARY_TYPES, LIBRARY].map((fileName) => {
    const result = typescript.transpileDeclaration(readFileSync(fileName, 'utf8'), { fileName });
    const [problem] = result.diagnostics;
    if (problem)
      throw new Error(`${fileName}: ${typescript.flattenDiagnosticMessageText(problem.messageText)}`);
    return result.outputText.replace(/^(import|export) type [^;]* from '\.\/(check-)?api\.ts';\r?\n/gm, '');
  });
  const text = ['/// <reference lib="esnext.disposable" />\n', ...parts].join('');
  for (const name of ['index.d.ts', 'index.d.cts']) writeFileSync(`dist/${name}`, text);
}

/** A file that is up to date is left alone, since a broker that is starting could read it half written. */
function writeChangedFiles(files) {
  for (const { path, contents, text } of files) {
    if (existsSync(path) && readFileSync(path).equals(contents)) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents, { mode: text.startsWith('#!') ? 0o777 : 0o666 });
  }
}

function removeStaleFiles(files) {
  const built = new Set(files.map(({ path }) => relative('dist', path).split(sep)[0]));
  for (const name of readdirSync('dist')) {
    if (!built.has(name) && !name.startsWith('index.d.')) rmSync(`dist/${name}`, { recursive: true });
  }
}

// Built with the rest, a thread would load most of a broker. Alone, it loads one file with only its own code.
const isThread = ([name]) => name.endsWith('-thread');
const entryPoints = [['index', LIBRARY], ['cli', CLI], ...findEntryPoints()];
const repeated = entryPoints.find(
  ([name], index) => entryPoints.findIndex(([other]) => other === name) < index,
);
if (repeated) throw new Error(`Two entry points would become dist/${repeated[0]}.js`);

const outcomes = await Promise.allSettled([
  buildModules(entryPoints.filter((entryPoint) => !isThread(entryPoint))),
  ...entryPoints.filter(isThread).map((entryPoint) => buildModules([entryPoint])),
  buildCommonJsLibrary(),
  buildPage(),
]);
// esbuild has printed the errors.
if (outcomes.some(({ status }) => status === 'rejected')) process.exit(1);
const files = outcomes.flatMap(({ value }) => value.outputFiles);
writeChangedFiles(files);
removeStaleFiles(files);
if (process.argv.includes('--declarations')) await writeDeclarations();

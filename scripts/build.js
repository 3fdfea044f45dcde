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
const LAUNCHER = 'packages/cluster/src/launcher/launcher.ts';
const ENTRY_SUFFIX = '-main.ts';
/** The entry points that every local cluster waits for. They run from a cache of their bytecode. */
const LAUNCHED = ['cluster-broker', 'cluster-control-thread', 'cluster-fetcher-thread', 'zookeeper-thread'];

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

/** Each `NAME-main.ts` is the entry point of a process or a thread, and becomes `dist/NAME.js` or `.cjs`. */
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

function buildCommonJs(entryPoints, options) {
  return build({
    ...common,
    format: 'cjs',
    entryPoints,
    outExtension: { '.js': '.cjs' },
    define: { 'import.meta.url': 'importMetaUrl' },
    banner: {
      js: `'use strict';\nconst importMetaUrl = require('node:url').pathToFileURL(__filename).href;`,
    },
    ...options,
  });
}

/** Hands each `import()` of a library to the launcher. A module that exports `then` is awaited like a promise. */
const importThroughLauncher = {
  name: 'import-through-launcher',
  setup(plugin) {
    const namespace = 'library';
    plugin.onResolve({ filter: /^[^.]/ }, ({ kind, path }) =>
      kind === 'dynamic-import' && common.external.includes(path) ? { path, namespace } : undefined,
    );
    plugin.onResolve({ filter: /./, namespace }, ({ path }) => ({ path, external: true }));
    plugin.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: `export const then = (...handlers) =>
        require('./launcher.cjs').importLibrary('${path}').then(...handlers);`,
    }));
  },
};

/** `dist/NAME.cjs` has the launcher run `dist/NAME.bundle.cjs`. Only CommonJS can be run from bytecode. */
async function buildLaunched([name, path]) {
  // Its map does without the source text, which would add a tenth to an install.
  const options = { plugins: [importThroughLauncher], sourcesContent: false };
  const bundle = await buildCommonJs({ [`${name}.bundle`]: path }, options);
  const text = `require('./launcher.cjs').launch(require.resolve('./${name}.bundle.cjs'));\n`;
  const stub = { path: `dist/${name}.cjs`, text, contents: Buffer.from(text) };
  return { outputFiles: [...bundle.outputFiles, stub] };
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
    // A code cache checks itself against the code, and `npm start` builds every time.
    if (built.has(name) || name.startsWith('index.d.') || name.endsWith('.cache')) continue;
    rmSync(`dist/${name}`, { recursive: true });
  }
}

// Built with the rest, a thread would load most of a broker. Alone, it loads one file with only its own code.
const isThread = ([name]) => name.endsWith('-thread');
const entryPoints = [['index', LIBRARY], ['cli', CLI], ...findEntryPoints()];
const repeated = entryPoints.find(
  ([name], index) => entryPoints.findIndex(([other]) => other === name) < index,
);
if (repeated) throw new Error(`Two entry points would become dist/${repeated[0]}.js`);

const isLaunched = ([name]) => LAUNCHED.includes(name);
const modules = entryPoints.filter((entryPoint) => !isLaunched(entryPoint));

const outcomes = await Promise.allSettled([
  buildModules(modules.filter((entryPoint) => !isThread(entryPoint))),
  ...modules.filter(isThread).map((entryPoint) => buildModules([entryPoint])),
  ...entryPoints.filter(isLaunched).map(buildLaunched),
  buildCommonJs({ launcher: LAUNCHER }),
  // Jest refuses `import()` unless Node is given a flag.
  buildCommonJs({ index: LIBRARY }, { supported: { 'dynamic-import': false } }),
  buildPage(),
]);
// esbuild has printed the errors.
if (outcomes.some(({ status }) => status === 'rejected')) process.exit(1);
const files = outcomes.flatMap(({ value }) => value.outputFiles);
writeChangedFiles(files);
removeStaleFiles(files);
if (process.argv.includes('--declarations')) await writeDeclarations();

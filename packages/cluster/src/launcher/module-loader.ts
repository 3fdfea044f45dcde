import fs from 'node:fs';
import Module, { createRequire, isBuiltin } from 'node:module';
import { dirname, extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Script } from 'node:vm';

type ModuleFunction = (...scope: [unknown, NodeJS.Require, Module, string, string]) => unknown;
export type Compile = (path: string, source: Buffer) => Script;

const SCRIPT_EXTENSIONS = ['.js', '.cjs'];
const OPENING = Buffer.from('(function (exports, require, module, __filename, __dirname) {');
const CLOSING = Buffer.from('\n})');

/** Node's own search reads each folder on the way, which for a library's many small files costs more than they do. */
function findNeighbour(directory: string, name: string): string | undefined {
  if (!name.startsWith('./') && !name.startsWith('../')) return undefined;
  const path = join(directory, extname(name) === '' ? `${name}.js` : name);
  return fs.statSync(path, { throwIfNoEntry: false })?.isFile() ? path : undefined;
}

/** Undefined for what only Node can load: addons, JSON, ES modules, and scripts that import one. */
function compileScript(path: string, compile: Compile): ModuleFunction | undefined {
  if (!SCRIPT_EXTENSIONS.includes(extname(path))) return undefined;
  const source = fs.readFileSync(path);
  if (source.includes('import(')) return undefined;
  try {
    return compile(path, Buffer.concat([OPENING, source, CLOSING])).runInThisContext() as ModuleFunction;
  } catch {
    return undefined;
  }
}

/** A `require` for the file `parentPath`, with Node's table of modules and another compiler. It is handed down. */
export function requireWith(compile: Compile, parentPath: string): NodeJS.Require {
  const nodeRequire = createRequire(parentPath);
  const require = (name: string): unknown => {
    if (name === 'node:module') {
      const createOurs = (from: string | URL): NodeJS.Require =>
        requireWith(compile, String(from).startsWith('file:') ? fileURLToPath(from) : String(from));
      return Object.create(Module, { createRequire: { value: createOurs } });
    }
    if (isBuiltin(name)) return nodeRequire(name);
    const path = findNeighbour(dirname(parentPath), name) ?? nodeRequire.resolve(name);
    const known = nodeRequire.cache[path];
    if (known) return known.exports;
    const run = compileScript(path, compile);
    if (!run) return nodeRequire(path);

    const module = Object.assign(new Module(path), { filename: path });
    nodeRequire.cache[path] = module;
    try {
      run.call(module.exports, module.exports, requireWith(compile, path), module, path, dirname(path));
    } catch (error) {
      Reflect.deleteProperty(nodeRequire.cache, path);
      throw error;
    }
    module.loaded = true;
    return module.exports;
  };
  return Object.assign(require, nodeRequire);
}

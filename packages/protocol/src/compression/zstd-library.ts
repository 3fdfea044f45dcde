// The reference implementation of Zstandard, compiled to WebAssembly. The package's own wrapper starts
// asynchronously and allocates whatever a frame declares, so this calls the C functions beneath it.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** Each takes and gives addresses and sizes in `HEAPU8`. A negative size is an error's code. */
export interface ZstdLibrary {
  /** Replaced whenever the memory grows. */
  readonly HEAPU8: Uint8Array;
  _malloc(sizeBytes: number): number;
  _free(address: number): void;
  _ZSTD_compressBound(inputBytes: number): number;
  _ZSTD_compress(output: number, roomBytes: number, input: number, inputBytes: number, level: number): number;
  _ZSTD_decompress(output: number, roomBytes: number, input: number, inputBytes: number): number;
}

interface EmscriptenModule extends ZstdLibrary {
  instantiateWasm(imports: object, receive: (instance: object) => object): object;
  init(): void;
  readonly calledRun?: true;
}

/** Its types come only with those of the DOM. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => object;
};

let library: ZstdLibrary | undefined;

export function zstdLibrary(): ZstdLibrary {
  return (library ??= load());
}

function load(): ZstdLibrary {
  const require = createRequire(import.meta.url);
  const directory = dirname(require.resolve('@bokuweb/zstd-wasm'));
  const { Module } = require(join(directory, 'zstd.js')) as { Module: EmscriptenModule };
  // Starting it a second time would give it new memory, under functions that still use the old.
  if (Module.calledRun) return Module;
  const compiled = new WebAssembly.Module(readFileSync(join(directory, 'zstd.wasm')));
  Module.instantiateWasm = (imports, receive) => receive(new WebAssembly.Instance(compiled, imports));
  Module.init();
  return Module;
}

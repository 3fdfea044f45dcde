import { readFileSync } from 'node:fs';
import type * as V8 from 'node:v8';
import { type OpenFileShares, shareOpenFiles } from '../open-files.ts';
import type { Capacity } from '../platform.ts';
import { load } from './lazy.ts';

/** Only Linux tells cheaply. Node has raised the soft limit to the hard one by now. */
function readOpenFileLimit(): number {
  try {
    return Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1] ?? Infinity);
  } catch {
    return Infinity;
  }
}

let shares: OpenFileShares | undefined;

export function nodeOpenFileShares(): OpenFileShares {
  return (shares ??= shareOpenFiles(readOpenFileLimit()));
}

export function nodeCapacity(): Capacity {
  return {
    get heapBytes() {
      return (load('node:v8') as typeof V8).getHeapStatistics().heap_size_limit;
    },
    openFiles: readOpenFileLimit(),
  };
}

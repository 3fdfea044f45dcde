import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';

const OWNER_ONLY_FILE = 0o600;
const OWNER_ONLY_DIRECTORY = 0o700;

export function makePrivateDirectory(path: string): void {
  mkdirSync(path, { recursive: true });
  chmodSync(path, OWNER_ONLY_DIRECTORY);
}

/** In one step, and durably: a lost ZooKeeper password would lock the cluster out of its own metadata. */
export function writeInOneStep(path: string, text: string, mode = OWNER_ONLY_FILE): void {
  if (readIfThere(path) === text) return;
  writeFileSync(`${path}.tmp`, text, { mode, flush: true });
  renameSync(`${path}.tmp`, path);
}

export function readIfThere(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
}

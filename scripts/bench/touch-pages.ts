import { closeSync, ftruncateSync, openSync, readSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const MAX_TOUCHED_BYTES = 1.5e9;
const CHUNK_BYTES = 1024 * 1024;

/**
 * Fills this much of the page cache from a sparse file, and frees it again. A virtual machine may hand its free
 * memory back to its host, and then a page's first use costs ten times what writing to it does.
 */
export function touchPages(directory: string, sizeBytes: number): void {
  const path = join(directory, 'pages');
  const descriptor = openSync(path, 'w+');
  ftruncateSync(descriptor, Math.ceil(Math.min(sizeBytes, MAX_TOUCHED_BYTES)));
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  while (readSync(descriptor, chunk) > 0);
  closeSync(descriptor);
  rmSync(path);
}

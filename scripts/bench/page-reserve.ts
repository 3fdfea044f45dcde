import { closeSync, ftruncateSync, openSync, readSync } from 'node:fs';
import { freemem } from 'node:os';

const MAX_RESERVE_BYTES = 8e9;
const CHUNK_BYTES = 1024 * 1024;

/**
 * Pages of the page cache, held for the next measurement. A virtual machine may hand its free memory back to its
 * host, and then a page's first use costs ten times what writing to it does: the run would measure the hypervisor.
 * The pages are those of a sparse file, so they take no disk and the kernel may reclaim them.
 */
export class PageReserve {
  readonly #descriptor: number;
  readonly #capacityBytes = Math.floor(Math.min(MAX_RESERVE_BYTES, freemem() / 3));
  #heldBytes = 0;

  constructor(path: string) {
    this.#descriptor = openSync(path, 'w+');
  }

  /** Takes back what earlier measurements have freed, and then frees this much. */
  release(sizeBytes: number): void {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    ftruncateSync(this.#descriptor, this.#capacityBytes);
    while (this.#heldBytes < this.#capacityBytes) {
      this.#heldBytes += readSync(this.#descriptor, chunk, 0, CHUNK_BYTES, this.#heldBytes);
    }
    this.#heldBytes = Math.max(Math.floor(this.#capacityBytes - sizeBytes), 0);
    ftruncateSync(this.#descriptor, this.#heldBytes);
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const CHECK_INTERVAL_MS = 500;
/** More than an idle broker holds in buffers. */
const BUSY_EXTERNAL_BYTES = 16 * 1024 * 1024;
const HEADROOM_BYTES = 40 * 1024 * 1024;
/** A heap this large gets the headroom from V8's own rule. */
const LARGE_HEAP_BYTES = 100 * 1024 * 1024;

/**
 * V8 starts a full collection once the heap has grown by a share of its size, and counts buffers as growth. A
 * broker's heap is small and its records are buffers, so under load it would collect every 8 MB. This gives it a
 * fixed headroom instead. It waits for load, because once a flag is set, new threads cannot use Node's code cache.
 */
export function tuneCollectorUnderLoad(): void {
  let percent = 0;
  setInterval(() => {
    const { external_memory: externalBytes, used_heap_size: heapBytes } = getHeapStatistics();
    if (percent === 0 && externalBytes < BUSY_EXTERNAL_BYTES) return;
    const wanted = heapBytes > LARGE_HEAP_BYTES ? 0 : 50 * Math.ceil((2 * HEADROOM_BYTES) / heapBytes);
    if (wanted !== percent) setFlagsFromString(`--heap-growing-percent=${(percent = wanted)}`);
  }, CHECK_INTERVAL_MS).unref();
}

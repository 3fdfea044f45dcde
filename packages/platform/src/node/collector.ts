import nodeV8 from 'node:v8';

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
 * A V8 that lacks the flag keeps its own rule.
 */
export function tuneCollectorUnderLoad(v8 = nodeV8): void {
  let percent = 0;
  const timer = setInterval(() => {
    const { external_memory: externalBytes, used_heap_size: heapBytes } = v8.getHeapStatistics();
    if (percent === 0 && externalBytes < BUSY_EXTERNAL_BYTES) return;
    const wanted = heapBytes > LARGE_HEAP_BYTES ? 0 : 50 * Math.ceil((2 * HEADROOM_BYTES) / heapBytes);
    if (wanted === percent) return;
    // The tag is a hash of V8's version and flags.
    const tag = v8.cachedDataVersionTag();
    v8.setFlagsFromString(`--heap-growing-percent=${(percent = wanted)}`);
    if (v8.cachedDataVersionTag() === tag) clearInterval(timer);
  }, CHECK_INTERVAL_MS).unref();
}

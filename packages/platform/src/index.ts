export { fileURLToPath as pathOfFileUrl } from 'node:url';

export * from './binding.ts';
export * from './clock.ts';
export * from './decode-text.ts';
export * from './deferred.ts';
export * from './disk.ts';
export * from './errors.ts';
export * from './logger.ts';
export * from './metrics.ts';
export * from './network.ts';
export * from './open-files.ts';
export * from './platform.ts';
export * from './printable.ts';
export * from './random.ts';
export * from './replace-file.ts';
export * from './threads.ts';
export * from './throttled-log.ts';

export * from './security/forge.ts';
export * from './security/host-pattern.ts';
export * from './security/jaas.ts';
export * from './security/tls-options.ts';
export * from './security/tls-stores.ts';

export * from './node/clock.ts';
export * from './node/collector.ts';
export * from './node/disk.ts';
export * from './node/lazy.ts';
export * from './node/logger.ts';
export { nodeLookup } from './node/lookup.ts';
export * from './node/metrics.ts';
export * from './node/network.ts';
export * from './node/platform.ts';
export * from './node/random.ts';
export * from './node/threads.ts';

export * from './doubles/manual-clock.ts';
export * from './doubles/poison-memory.ts';
export * from './doubles/seeded-random.ts';
export * from './doubles/silent.ts';

import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { batchLastOffset, splitBatches } from '@odradek/protocol';
import { DEFAULT_LOG_MANAGER_SETTINGS, type Log, LogManager } from '@odradek/storage';
import type { SandboxPlatform } from './sandbox.ts';

export const LOG_DIRECTORY = resolve('/logs');
export const PARTITION = { topic: 'orders', topicId: 'AAAAAAAAAAAAAAAAAAAAAQ', partition: 0 };
export const CLEANER_BACKOFF_MS = 100;

export async function recoverLogs(platform: SandboxPlatform): Promise<LogManager> {
  const manager = LogManager.open(platform, {
    ...DEFAULT_LOG_MANAGER_SETTINGS,
    brokerId: 1,
    directories: [LOG_DIRECTORY],
    cleanerBackoffMs: CLEANER_BACKOFF_MS,
    cleanerBufferBytes: 4096,
  });
  await manager.recover('cluster');
  manager.startMaintenance();
  return manager;
}

/** As a consumer reads them, which would loop for ever on an answer that brings it no further. */
export async function readAll(log: Log): Promise<Buffer[]> {
  const batches: Buffer[] = [];
  for (let offset = log.logStartOffset; offset < log.logEndOffset;) {
    const read = [...splitBatches(Buffer.concat(await log.read(offset, log.logEndOffset, 1000, true)))];
    const last = read.at(-1);
    if (!last) break;
    assert(batchLastOffset(last) >= offset, `A read from offset ${offset} ends before it`);
    batches.push(...read);
    offset = batchLastOffset(last) + 1;
  }
  return batches;
}

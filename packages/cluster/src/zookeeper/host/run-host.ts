import { join } from 'node:path';
import { deferred, type FileLock, messageOf, nodeClock, nodeDisk, sleep } from '@odradek/platform';
import type { Backend, HostOrder, HostReport } from './host-protocol.ts';

/** The host of a parent that has just been killed needs a moment to let go. */
const LOCK_PATIENCE_MS = 3000;

export interface Parent {
  /** Resolves when the parent asks for the end, or is gone. */
  readonly released: Promise<unknown>;
  report(report: HostReport): Promise<void>;
}

async function lockDirectory(directory: string): Promise<FileLock> {
  nodeDisk.makeDirectory(directory);
  const deadlineMs = nodeClock.monotonicMs() + LOCK_PATIENCE_MS;
  for (;;) {
    const lock = nodeDisk.tryLock(join(directory, '.lock'));
    if (lock) return lock;
    if (nodeClock.monotonicMs() > deadlineMs) throw new Error(`another ZooKeeper is using ${directory}`);
    await sleep(nodeClock, 25);
  }
}

/** Runs ZooKeeper for as long as the parent wants it. Resolves once nothing is left. */
export async function runHost(parent: Parent, createBackend: (order: HostOrder) => Backend): Promise<void> {
  const order = JSON.parse(process.argv[2] ?? '') as HostOrder;
  const failure = deferred<string | undefined>();
  void parent.released.then(() => failure.resolve(undefined));
  let lock: FileLock | undefined;
  let backend: Backend | undefined;
  try {
    lock = await lockDirectory(order.directory);
    backend = createBackend(order);
    void backend.ended.then(failure.resolve);
    backend.start().then(
      (port) => parent.report({ port }),
      (error: unknown) => failure.resolve(messageOf(error)),
    );
  } catch (error) {
    failure.resolve(messageOf(error));
  }
  const reason = await failure.promise;
  await backend?.kill();
  lock?.release();
  if (reason !== undefined) await parent.report({ failure: reason });
}

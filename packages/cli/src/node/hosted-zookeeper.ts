// The embedded ZooKeeper of a KRaft controller. It has a thread of its own, so that no session waits behind records.
import { join } from 'node:path';
import {
  type Address,
  type LoggerOptions,
  messageOf,
  nodeDisk,
  spawnNodeThread,
  type ThreadPlatform,
  UserError,
} from '@odradek/platform';
import { ThreadRpc } from '@odradek/rpc';
import type { ZooKeeperPlan } from './node-plan.ts';
import { StartZooKeeper } from './zookeeper-messages.ts';

/** It runs until the process ends, and needs no closing: what it has answered is on disk. */
export function hostZooKeeper(
  platform: ThreadPlatform,
  logging: LoggerOptions,
  { bind, directory }: ZooKeeperPlan,
): Promise<Address> {
  lock(directory);
  const thread = spawnNodeThread(new URL('kraft-thread.js', import.meta.url), logging);
  thread.onExit((error) => {
    platform.logger.error({ err: error }, 'The embedded ZooKeeper has stopped');
    process.exit(1);
  });
  return new ThreadRpc(platform, thread).request(StartZooKeeper, { bind, directory }, Infinity);
}

function lock(directory: string): void {
  try {
    nodeDisk.makeDirectory(directory);
    if (nodeDisk.tryLock(join(directory, '.lock'))) return;
  } catch (error) {
    throw new UserError(`Cannot keep the cluster's metadata in ${directory}: ${messageOf(error)}`);
  }
  throw new UserError(`${directory} is locked: another controller is using it`);
}

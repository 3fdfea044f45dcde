import type { Dice } from './dice.ts';
import { fuzzBatches } from './targets/batches.ts';
import { fuzzLogins } from './targets/logins.ts';
import { fuzzPeers } from './targets/peers.ts';
import { fuzzRecovery } from './targets/recovery.ts';
import { fuzzRequests } from './targets/requests.ts';
import { fuzzJournal, fuzzZooKeeper } from './targets/zookeeper.ts';

/** Each makes one run, of many inputs, and rejects if it finds a fault. */
export const TARGETS: Readonly<Record<string, (dice: Dice) => Promise<void>>> = {
  requests: fuzzRequests,
  logins: fuzzLogins,
  batches: fuzzBatches,
  peers: fuzzPeers,
  recovery: fuzzRecovery,
  zookeeper: fuzzZooKeeper,
  journal: fuzzJournal,
};

export function replayCommand(target: string, seed: number): string {
  return `npm run fuzz -- --target ${target} --seed ${seed} --runs 1`;
}

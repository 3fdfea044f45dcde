import { hasErrorCode, type Znode } from '@odradek/zookeeper';
import { requireControllerEpoch } from '../store/fenced-write.ts';
import type { ControllerContext } from './controller-context.ts';
import { reconcileAll } from './events/reconcile-all.ts';
import { type Remedy, type ZnodeCheck, znodeChecks } from './znode-checks.ts';

export const SCRUB_INTERVAL_MS = 5000;
const ZNODES_PER_ROUND = 1000;
/** ZooKeeper answers in order, so a failover's requests wait for at most this many reads. */
const READS_AT_ONCE = 25;

/**
 * Goes round the znodes, so that one which was changed by hand is rebuilt while the image still knows what it held.
 * It reads beside the event queue, where it may catch a znode between a decision and its write. So it only finds
 * suspects, and `repairZnodes` looks at those again.
 */
export class ZnodeScrubber {
  readonly #context: ControllerContext;
  #checks: Iterator<ZnodeCheck> | undefined;
  #isReading = false;

  constructor(context: ControllerContext) {
    this.#context = context;
  }

  /** Goes on from where the last round ended. */
  async findSuspects(): Promise<ZnodeCheck[]> {
    const suspects: ZnodeCheck[] = [];
    if (this.#isReading) return suspects;
    this.#isReading = true;
    try {
      this.#checks ??= znodeChecks(this.#context);
      for (let count = 0; count < ZNODES_PER_ROUND; count += READS_AT_ONCE) {
        const checks = take(this.#checks, READS_AT_ONCE);
        const readings = await readFor(this.#context, checks);
        suspects.push(...checks.filter((check, index) => remedyOf(check, readings[index])));
        if (checks.length === READS_AT_ONCE) continue;
        this.#checks = undefined;
        break;
      }
    } finally {
      this.#isReading = false;
    }
    return suspects;
  }
}

/** An event. With nothing else under way, a znode that differs from the image was changed by hand. */
export async function repairZnodes(context: ControllerContext, checks: readonly ZnodeCheck[]): Promise<void> {
  await context.store.flush();
  const readings = await readFor(context, checks);
  if (!checks.some((check, index) => remedyOf(check, readings[index]))) return;
  // A successor's writes are no damage, and a deposed controller must not log them as such.
  await requireControllerEpoch(context.zookeeper, context.claim);
  // Each is judged anew, since one remedy may change what the next znode should hold.
  for (const [index, check] of checks.entries()) await remedyOf(check, readings[index])?.();
  await reconcileAll(context);
}

/** Undefined where there was nothing to read. */
type Reading = { readonly znode: Znode | undefined } | undefined;

function readFor({ zookeeper }: ControllerContext, checks: readonly ZnodeCheck[]): Promise<Reading[]> {
  return Promise.all(
    checks.map(async (check) => {
      const expectation = check();
      try {
        return expectation && { znode: await zookeeper.getData(expectation.path) };
      } catch (error) {
        // A znode that somebody has locked cannot be judged, and must not stop the controller.
        if (hasErrorCode(error, 'NO_AUTH')) return undefined;
        throw error;
      }
    }),
  );
}

function remedyOf(check: ZnodeCheck, reading: Reading): Remedy | undefined {
  return reading && check()?.remedyFor(reading.znode);
}

function take<T>(items: Iterator<T>, count: number): T[] {
  const taken: T[] = [];
  while (taken.length < count) {
    const next = items.next();
    if (next.done) break;
    taken.push(next.value);
  }
  return taken;
}

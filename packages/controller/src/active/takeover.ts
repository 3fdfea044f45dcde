import type { ClusterImage, MetadataSnapshot } from '@odradek/metadata';
import { type Clock, TimeoutError, withTimeout } from '@odradek/platform';
import { requireControllerEpoch } from '../store/fenced-write.ts';
import { loadImage } from '../store/image-loader.ts';
import { establishMetadataVersion } from '../store/metadata-version.ts';
import { ControllerContext, type ElectedBroker } from './controller-context.ts';
import {
  handleConfigChanges,
  handleDeletionMarkers,
  handleElectionZnode,
  handleReassignmentZnode,
} from './events/admin-znodes.ts';
import { handleBrokerChange, readRegistrations } from './events/broker-change.ts';
import { reconcileAll } from './events/reconcile-all.ts';

const BRIEF_WAIT_MS = 500;

interface TakeoverHooks {
  readonly onNews: () => void;
  /** Called before any channel opens, so that the owner can close them at any time. */
  readonly onContext: (context: ControllerContext) => void;
}

/** From winning /controller to having caught up with all that happened while there was no controller. */
export async function takeOver(
  elected: ElectedBroker,
  cachedImage: ClusterImage,
  hooks: TakeoverHooks,
): Promise<ControllerContext> {
  const { local, zookeeper, claim } = elected;
  const { clock, logger } = local.platform;
  const startMs = clock.monotonicMs();

  const highestSeen = Math.max(cachedImage.version, local.settings.highestMetadataVersion ?? 0);
  // The election has fenced every earlier controller, so this number is final.
  const [version, registrations] = await Promise.all([
    establishMetadataVersion(zookeeper, claim, highestSeen, logger),
    readRegistrations(zookeeper, logger),
  ]);
  const isWarm = cachedImage.version === version;
  const snapshot = isWarm ? cachedImage.snapshot() : await loadAsController(elected);
  const kind = isWarm ? 'warm' : 'cold';
  logger.info(
    `Taking over ${kind} at metadata version ${version}, from ${isWarm ? 'the cache' : 'ZooKeeper'}`,
  );
  local.record({ type: `${kind}-takeover` });
  const context = new ControllerContext(elected, snapshot, hooks.onNews);
  hooks.onContext(context);

  const survivors = snapshot.brokers.filter(({ id, epoch }) => registrations.get(id)?.epoch === epoch);
  for (const broker of survivors) context.openChannel(broker, isWarm);
  context.store.setController(claim);
  await context.store.flush();
  // Only brokers that have acknowledged can be elected. To go on at once would write each orphan twice.
  await waitBriefly(clock, context.untilApplied());

  await handleBrokerChange(context);
  await reconcileAll(context);
  await handleDeletionMarkers(context);
  await handleConfigChanges(context);
  await handleReassignmentZnode(context);
  await handleElectionZnode(context);
  await context.store.flush();
  logger.info(`Took over as the controller in ${Math.round(clock.monotonicMs() - startMs)} ms`);
  return context;
}

/** A successor's writes can make the znodes look damaged to a controller that is still reading them. */
async function loadAsController({ local, zookeeper, claim }: ElectedBroker): Promise<MetadataSnapshot> {
  const complaints: (() => void)[] = [];
  const { logger } = local.platform;
  const snapshot = await loadImage(zookeeper, {
    warn: (message: string) => complaints.push(() => logger.warn(message)),
    error: (message: string) => complaints.push(() => logger.error(message)),
  });
  await requireControllerEpoch(zookeeper, claim);
  for (const complain of complaints) complain();
  return snapshot;
}

/** For waits that only save work, so that one slow broker must not prolong them. */
export async function waitBriefly(clock: Clock, work: Promise<unknown>): Promise<void> {
  try {
    await withTimeout(clock, BRIEF_WAIT_MS, 'Waiting for the brokers', work);
  } catch (error) {
    if (!(error instanceof TimeoutError)) throw error;
  }
}

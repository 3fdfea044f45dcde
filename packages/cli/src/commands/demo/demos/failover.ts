import { FailoverObserver, type FailoverStep } from '@odradek/dashboard';
import { formatIds, formatMs, PATIENCE_MS } from '../observe.ts';
import type { Show } from '../show.ts';
import { type Column, sideBySide } from '../side-by-side.ts';
import { SHORT_SESSION, SHORT_SESSION_MS, type Stage, startStage } from '../stage.ts';

const describeStep = ({ label, status, elapsedMs }: FailoverStep): [string, string] => [
  `  ${label}`,
  elapsedMs === null ? status.replace('-', ' ') : formatMs(elapsedMs),
];

/** Kills the controller of any cluster, and returns what ZooKeeper and the timeline showed. */
export async function killController(
  show: Show,
  stage: Stage,
  observer: FailoverObserver,
  kill: (brokerId: number) => Promise<void>,
): Promise<Column> {
  observer.follow(stage.load);
  const [idsBefore, before] = [await stage.brokerIds(), await stage.controller()];
  await kill(before.brokerId);
  const after = await stage.successorOf(before);
  const { steps } = await observer.completed(before.brokerId, PATIENCE_MS);
  const idsAfter = await stage.brokerIds();

  show.claim(
    after.brokerId !== before.brokerId &&
      after.controllerEpoch > before.controllerEpoch &&
      !idsAfter.includes(before.brokerId),
    `Killed broker ${before.brokerId}. Its znodes are gone, and broker ${after.brokerId} has won /controller.`,
  );
  await stage.verify();
  return new Map([
    ['/brokers/ids before', formatIds(idsBefore)],
    ['/controller before', `broker ${before.brokerId}, epoch ${before.controllerEpoch}`],
    ...steps.map(describeStep),
    ['/brokers/ids after', formatIds(idsAfter)],
    ['/controller after', `broker ${after.brokerId}, epoch ${after.controllerEpoch}`],
  ]);
}

const MODES = [
  ['fast', 'the survivors evict a broker whose process has gone', {}],
  [
    'session-timeout',
    `they wait for its ${SHORT_SESSION_MS / 1000} s ZooKeeper session, as in Kafka`,
    SHORT_SESSION,
  ],
] as const;

export async function play(show: Show): Promise<void> {
  show.say('kill -9 of the controller of three brokers, under acks=all writes.', '');
  const columns = new Map<string, Column>();
  for (const [failoverMode, meaning, overrides] of MODES) {
    show.say(`failover.mode=${failoverMode}: ${meaning}.`);
    const { cluster, stage } = await startStage(show, { failoverMode, overrides });
    const observer = await show.use(() => FailoverObserver.start(cluster.zookeeper.connectString));
    columns.set(failoverMode, await killController(show, stage, observer, (id) => cluster.broker(id).kill()));
    await show.cleanUp();
    show.say('');
  }
  show.say(...sideBySide(columns));
}

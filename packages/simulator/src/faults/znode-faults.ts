import { ZnodePath } from '@odradek/zookeeper';
import { unreadableTopics } from '../checkers/stored-metadata.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { SCRATCH_TOPIC } from '../workloads/scratch-topic.ts';
import { type Faults, NO_REMEDY } from './fault.ts';

const OPERATOR_INTERVAL_MS = 700;
/** Undefined deletes the znode. */
const HARMS = [
  '{oops',
  '',
  'null',
  '{"version":1,"leader":"1","config":[],"partitions":{},"brokers":[{}]}',
  undefined,
  undefined,
  undefined,
];

export function znodeFaults(cluster: SimulatedCluster): Faults {
  const { zookeeper, random, trace } = cluster.world;
  const { damage } = zookeeper;

  /** The checkers need to know what a znode held only if they read it. */
  const harm = (path: string, isChecked: boolean): void => {
    const [data] = cluster.pick(HARMS.map((each) => [each]));
    if (!damage.stat(path)) return;
    trace.record('nemesis', 'fault', data === undefined ? `Deletes ${path}` : `Sets ${path} to '${data}'`);
    if (!isChecked)
      zookeeper.writeByHand(data === undefined ? { type: 'remove', path } : { type: 'setData', path, data });
    else if (data === undefined) damage.delete(path);
    else damage.garble(path, data);
  };

  return {
    'garbled znodes': ({ brokerId }) => {
      const states = cluster.partitions.filter(({ topic }) => topic !== SCRATCH_TOPIC);
      if (!zookeeper.isRunning || states.length === 0) return undefined;
      if (random.fraction() < 0.2) {
        harm(
          cluster.pick([
            ZnodePath.broker(brokerId),
            ZnodePath.generation(brokerId),
            ZnodePath.producerIdBlock,
          ]),
          false,
        );
        return NO_REMEDY;
      }
      // With both its znode and its config deleted, a topic would be gone.
      if (damage.paths.length > 0) return undefined;
      const { topic, partition } = cluster.pick(states);
      const paths = [
        ZnodePath.partitionState(topic, partition),
        ZnodePath.partitionState(topic, partition),
        ZnodePath.partitions(topic),
        ZnodePath.topic(topic),
        ZnodePath.topicConfig(topic),
        cluster.pick([ZnodePath.liveBrokers, ZnodePath.clusterId]),
      ];
      excuseUnreadableZnodes(cluster);
      // This one holds no data that could be garbled.
      const folder = ZnodePath.partition(topic, partition);
      if (random.fraction() < 0.15 && damage.stat(folder)) damage.delete(folder);
      else harm(cluster.pick(paths), true);
      // The controller then has no image that it can trust.
      if (random.fraction() < 0.4) harm(ZnodePath.metadataVersion, true);
      restoreWhatGoesOffline(cluster);
      return NO_REMEDY;
    },
  };
}

export function excuseUnreadableZnodes({ machines, complaints }: SimulatedCluster): void {
  for (const { host } of machines)
    complaints.excuse(
      host,
      /The znode \S+ is (missing or )?unreadable|will reload its image.*metadata_version/,
    );
}

/** The operator steps in only for what the controller has given up on. The rest is the controller's to rebuild. */
function restoreWhatGoesOffline(cluster: SimulatedCluster): void {
  const { zookeeper, scheduler, trace } = cluster.world;
  const { damage } = zookeeper;
  scheduler.after(OPERATOR_INTERVAL_MS, () => {
    if (damage.paths.length === 0) return;
    const isOffline = cluster.machines.some(
      ({ broker }) => broker && unreadableTopics(broker.metadataCache, damage).length > 0,
    );
    if (isOffline && zookeeper.isRunning) {
      trace.record('nemesis', 'fault', 'An operator restores the znodes');
      damage.restore();
    }
    restoreWhatGoesOffline(cluster);
  });
}

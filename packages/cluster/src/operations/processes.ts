import { fields, type TypeOf } from '../schema.ts';
import { brokerDescription, brokerId, nothing, type Operation, operation } from './operation.ts';

function lifecycle(
  action: 'kill' | 'stop' | 'start' | 'pause' | 'hang' | 'resume',
  summary: string,
): Operation<{ readonly broker: number }, TypeOf<typeof brokerDescription>> {
  return operation({
    summary,
    input: fields({ broker: brokerId }),
    output: brokerDescription,
    async run(cluster, input) {
      const broker = cluster.broker(input.broker);
      await broker[action]();
      return broker.describe();
    },
  });
}

export const PROCESS_OPERATIONS = {
  kill: lifecycle('kill', 'Ends a broker at once, as kill -9 does.'),
  stop: lifecycle('stop', 'Shuts a broker down in order: leadership moves away first.'),
  start: lifecycle(
    'start',
    'Starts a broker again with the same id, ports and data, and waits until it serves.',
  ),
  pause: lifecycle('pause', "Freezes a broker's process. Its connections stay open and silent."),
  hang: lifecycle('hang', "Blocks a broker's main thread, while its ZooKeeper session lives on."),
  resume: lifecycle('resume', 'Ends a pause or a hang.'),
  killZooKeeper: operation({
    summary: 'Kills ZooKeeper, unless it is external.',
    input: nothing,
    async run({ zookeeper, faults }) {
      await (await zookeeper).kill();
      faults.noteDeath('zookeeper', Date.now());
    },
  }),
  startZooKeeper: operation({
    summary: 'Starts ZooKeeper again with the same port and data.',
    input: nothing,
    run: async ({ zookeeper }) => (await zookeeper).start(),
  }),
};

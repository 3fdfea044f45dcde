import type { Security } from '../api.ts';
import type { ClusterDescription } from '../local-cluster.ts';
import { brokerOptions } from '../options.ts';
import {
  about,
  anyText,
  choice,
  dictionary,
  fields,
  integer,
  list,
  optional,
  type Schema,
  text,
} from '../schema.ts';
import { MECHANISMS } from '../security/client-settings.ts';
import { brokerDescription, brokerId, nothing, operation, timeoutMs } from './operation.ts';

const paths = optional(dictionary(anyText()), 'Paths of files.');

const clusterDescription = fields({
  bootstrapServers: about(list(anyText()), '`host:port` of every broker, running or not.'),
  brokers: list(brokerDescription),
  zookeeper: fields({ kind: choice(['embedded', 'local', 'docker', 'external']), connectString: anyText() }),
  dataDirectory: anyText(),
  security: optional(
    fields({
      protocol: choice(['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL']),
      users: optional(list(anyText())),
      mechanism: optional(choice(MECHANISMS)),
      certificates: paths,
      configFiles: paths,
    }) as Schema<Security>,
    'Absent if nothing is secured.',
  ),
}) as Schema<ClusterDescription>;

export const CLUSTER_OPERATIONS = {
  describe: operation({
    summary: "Gives the cluster's addresses, and each broker's state.",
    input: nothing,
    output: clusterDescription,
    run: (cluster) => cluster.describe(),
  }),
  inspect: operation({
    summary: 'Says what is wrong now, with no wait.',
    input: nothing,
    output: fields({
      controllerId: optional(brokerId, 'Absent while there is none.'),
      problems: about(list(anyText()), 'Empty if the cluster is healthy and takes writes.'),
      repairs: about(list(anyText()), 'The latest repairs of damaged replicas, newest first.'),
    }),
    run: ({ watcher }) => watcher.inspect(),
  }),
  controller: operation({
    summary: 'Waits until a running broker is the controller, and gives it.',
    input: fields({ timeoutMs }),
    output: brokerDescription,
    run: async (cluster, { timeoutMs = cluster.timeoutMs }) =>
      cluster.broker(await cluster.watcher.controller(timeoutMs)).describe(),
  }),
  leader: operation({
    summary: 'Waits until a running broker leads a partition, and gives it.',
    input: fields({ topic: text(), partition: integer(0), timeoutMs }),
    output: brokerDescription,
    run: async (cluster, { topic, partition, timeoutMs = cluster.timeoutMs }) =>
      cluster.broker(await cluster.watcher.leader(topic, partition, timeoutMs)).describe(),
  }),
  waitUntilHealthy: operation({
    summary: 'Waits until the running brokers agree, and all their replicas are in sync.',
    input: fields({ timeoutMs }),
    run: (cluster, { timeoutMs = cluster.timeoutMs }) => cluster.watcher.waitUntilHealthy(timeoutMs),
  }),
  addBroker: operation({
    summary: 'Starts a broker with the next id. No replica moves to it by itself.',
    input: brokerOptions,
    output: brokerDescription,
    run: async (cluster, options) => cluster.broker(await cluster.addBroker(options)).describe(),
  }),
  reset: operation({
    summary:
      'Ends all faults, starts what is stopped, deletes all data, and creates the declared topics again.',
    input: nothing,
    run: (cluster) => cluster.reset(),
  }),
  shutDown: operation({
    summary: 'Ends the cluster, and answers once its processes are gone.',
    input: nothing,
    run: (cluster) => cluster.server.shutDown(),
  }),
};

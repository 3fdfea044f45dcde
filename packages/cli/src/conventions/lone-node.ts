import { hasOwnListeners } from './listeners.ts';
import type { Setup } from './setup.ts';

/** That of confluent-local, since 9093 is often a client's. */
const CONTROLLER_PORT = '29093';
const PROTOCOL_MAP =
  'CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL';

export function defaultToLoneNode(setup: Setup): void {
  if (setup.get('zookeeper.connect')) return;
  const voters = setup.get('controller.quorum.voters') ?? setup.get('controller.quorum.bootstrap.servers');
  const roles = setup.get('process.roles');
  const switched = setup.variable('KAFKA_ENABLE_KRAFT');
  const asksForKraft =
    Boolean(roles ?? voters ?? setup.get('controller.listener.names')) ||
    /^(?:yes|true|1)$/i.test(switched ?? '');
  // Brokers that lack only the address of their ZooKeeper must not each become a cluster.
  if (!asksForKraft && (switched ?? setup.get('broker.id'))) return;

  const nodeId = setup.get('node.id') ?? setup.get('broker.id') ?? '1';
  setup.setDefaults({
    'process.roles': 'broker,controller',
    'node.id': nodeId,
    'controller.listener.names': 'CONTROLLER',
    'listener.security.protocol.map': PROTOCOL_MAP,
  });
  if (roles && !(roles.includes('broker') && roles.includes('controller'))) return;

  // Bitnami's image advertises the container's name, which other containers can reach.
  if (!hasOwnListeners(setup) && !setup.variable('ALLOW_PLAINTEXT_LISTENER'))
    setup.setDefaults({ 'advertised.listeners': 'PLAINTEXT://localhost:9092' });
  const name = setup.get('controller.listener.names')?.replace(/,.*/s, '').toUpperCase() ?? '';
  const bound = setup.listeners().find((listener) => listener.name === name);
  const port = bound?.port ?? /\d+$/.exec(voters ?? '')?.[0] ?? CONTROLLER_PORT;
  const clients = setup.get('listeners') ?? 'PLAINTEXT://localhost:9092';
  if (!bound) setup.set({ listeners: `${clients},${name}://localhost:${port}` });
  if (!voters) setup.set({ 'controller.quorum.voters': `${nodeId}@localhost:${port}` });
}

export function applyClusterId(setup: Setup): void {
  setup.set({ 'cluster.id': setup.variable('CLUSTER_ID') ?? setup.variable('KAFKA_KRAFT_CLUSTER_ID') });
}

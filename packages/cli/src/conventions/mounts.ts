// The places at which compose files mount settings, secrets and data.
import type { Setup } from './setup.ts';

const PROPERTIES_DIRECTORIES = ['/mnt/shared/config', '/opt/bitnami/kafka/config', '/bitnami/kafka/config'];

const LOG_DIRECTORY_BY_MOUNT = {
  '/bitnami': '/bitnami/kafka/data',
  '/bitnami/kafka': '/bitnami/kafka/data',
  '/bitnami/kafka/data': '/bitnami/kafka/data',
  // wurstmeister's image adds the host name, and so forgets the logs whenever the container is made again.
  '/kafka': '/kafka/kafka-logs',
};

const SECRETS = '/etc/kafka/secrets';
const KEY_BY_SECRET = {
  KAFKA_SSL_KEYSTORE_FILENAME: 'ssl.keystore.location',
  KAFKA_SSL_KEYSTORE_CREDENTIALS: 'ssl.keystore.password',
  KAFKA_SSL_KEY_CREDENTIALS: 'ssl.key.password',
  KAFKA_SSL_TRUSTSTORE_FILENAME: 'ssl.truststore.location',
  KAFKA_SSL_TRUSTSTORE_CREDENTIALS: 'ssl.truststore.password',
};

export function readMountedProperties(setup: Setup): void {
  for (const directory of PROPERTIES_DIRECTORIES)
    setup.set(setup.readProperties(`${directory}/server.properties`) ?? {});
}

export function useMountedData(setup: Setup): void {
  if (setup.get('log.dirs') ?? setup.spelled['log.dir']) return;
  // Logs that are in the usual place already stay in use.
  const usual = setup.get('log.dir');
  if (usual === undefined || setup.container.readFile(`${usual}/meta.properties`)) return;
  const mounts = setup.container.readFile('/proc/self/mountinfo')?.toString().split('\n') ?? [];
  const mountPoints = mounts.map((line) => line.split(' ')[4]);
  const found = Object.entries(LOG_DIRECTORY_BY_MOUNT).find(([mount]) => mountPoints.includes(mount));
  setup.set({ 'log.dir': found?.[1] });
}

export function applySecretsDirectory(setup: Setup): void {
  if (setup.listenersWith('SSL').length === 0) return;
  // The images look at these variables only in this case, and then they win.
  const isStronger = setup.get('advertised.listeners')?.includes('SSL://');
  for (const [variable, key] of Object.entries(KEY_BY_SECRET)) {
    const name = setup.variable(variable);
    if (name === undefined || (setup.get(key) && !isStronger)) continue;
    const path = `${SECRETS}/${name}`;
    setup.set({ [key]: key.endsWith('.location') ? path : setup.readText(path, variable).trim() });
  }
}

export function findCopiedStores(setup: Setup): void {
  for (const [key, path] of Object.entries(setup.properties))
    if (key.endsWith('store.location') && path.startsWith('/opt/')) setup.set({ [key]: setup.locate(path) });
}

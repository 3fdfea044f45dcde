// The places at which compose files mount settings, secrets and data.
import { parsePropertiesFile } from '@odradek/broker';
import { UserError } from '@odradek/platform';
import type { Setup } from './setup.ts';

const PROPERTIES_DIRECTORIES = ['/mnt/shared/config', '/bitnami/kafka/config'];
/** Outside a container these may belong to an installed Kafka, so only a mount counts. */
const KAFKA_DIRECTORIES = ['/opt/kafka/config', '/opt/bitnami/kafka/config'];

/** As in docker/server.properties. */
const IMAGE_LOG_DIRECTORY = '/var/lib/kafka/data';
const LOG_DIRECTORY_BY_MOUNT = {
  '/bitnami': '/bitnami/kafka/data',
  '/bitnami/kafka': '/bitnami/kafka/data',
  '/bitnami/kafka/data': '/bitnami/kafka/data',
  // wurstmeister's image adds the host name, and so forgets the logs whenever the container is made again.
  '/kafka': '/kafka/kafka-logs',
  '/tmp/kafka-logs': '/tmp/kafka-logs',
  '/tmp/kraft-combined-logs': '/tmp/kraft-combined-logs',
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
  const mounted = KAFKA_DIRECTORIES.filter(
    (directory) =>
      mountOptionsOf(setup, directory) ?? mountOptionsOf(setup, `${directory}/server.properties`),
  );
  for (const directory of [...mounted, ...PROPERTIES_DIRECTORIES]) {
    const path = `${directory}/server.properties`;
    const content = setup.container.readFile(path);
    if (!content) continue;
    const properties = parsePropertiesFile(path, content);
    setup.set(properties);
    Object.assign(setup.chosen, properties);
    setup.notices.push({ level: 'info', message: `Read the settings in ${path}` });
  }
}

export function useMountedData(setup: Setup): void {
  if (setup.get('log.dir') !== IMAGE_LOG_DIRECTORY || 'log.dir' in setup.spelled || setup.get('log.dirs'))
    return;
  const onVolumes = Object.entries(LOG_DIRECTORY_BY_MOUNT)
    .filter(([path]) => mountOptionsOf(setup, path)?.includes('rw'))
    .map(([, directory]) => directory);
  // Logs stay in use where they are, or a volume that is added later would start an empty broker.
  const inUse = [IMAGE_LOG_DIRECTORY, ...onVolumes].find((directory) =>
    setup.container.readFile(`${directory}/meta.properties`),
  );
  const [preferred] = onVolumes;
  setup.set({ 'log.dir': inUse ?? preferred });
  if (inUse !== IMAGE_LOG_DIRECTORY || preferred === undefined) return;
  setup.notices.push({
    level: 'warn',
    message: `The logs stay in ${inUse}, where they are already, and not on the volume that holds ${preferred}. To move them, stop the broker, copy them and set log.dirs.`,
  });
}

/** Undefined unless something is mounted at `path`. A later mount hides an earlier one. */
function mountOptionsOf({ container }: Setup, path: string): string[] | undefined {
  const lines = container.readFile('/proc/self/mountinfo')?.toString().split('\n') ?? [];
  const fields = lines.map((line) => line.split(' ')).findLast((mount) => mount[4] === path);
  return fields?.[5]?.split(',');
}

export function applySecretsDirectory(setup: Setup): void {
  if (setup.listenersWith('SSL').length === 0) return;
  // The images look at these variables only in this case, and then they win.
  const isStronger = setup.get('advertised.listeners')?.includes('SSL://');
  for (const [variable, key] of Object.entries(KEY_BY_SECRET)) {
    const name = setup.variable(variable);
    if (name === undefined || (setup.get(key) && !isStronger)) continue;
    const path = `${SECRETS}/${name}`;
    const isPassword = key.endsWith('.password');
    // The name is not quoted, since it may be the password itself.
    if (isPassword && !setup.container.readFile(path))
      throw new UserError(`${variable} must name a file in ${SECRETS} that holds the password`);
    setup.set({ [key]: isPassword ? setup.readText(path, variable).trim() : path });
  }
}

export function findCopiedStores(setup: Setup): void {
  for (const key of Object.keys(setup.properties)) {
    const path = setup.get(key);
    if (key.endsWith('store.location') && path?.startsWith('/opt/')) setup.set({ [key]: setup.locate(path) });
  }
}

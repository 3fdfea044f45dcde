import type { Setup } from './setup.ts';

const UNDERSCORES: Readonly<Record<string, string>> = { _: '.', __: '_', ___: '-' };

/** Names that Bitnami's image still takes from its first releases. */
const OLD_NAMES: Readonly<Record<string, string>> = {
  LOGS_DIRS: 'LOG_DIRS',
  SEGMENT_BYTES: 'LOG_SEGMENT_BYTES',
  MAX_MESSAGE_BYTES: 'MESSAGE_MAX_BYTES',
  ZOOKEEPER_CONNECT_TIMEOUT_MS: 'ZOOKEEPER_CONNECTION_TIMEOUT_MS',
};

/** KAFKA_LOG_DIRS sets log.dirs, as in Apache's image; KAFKA_CFG_LOG_DIRS too, as in Bitnami's. */
export function spellProperties(setup: Setup, isTaken: (variable: string) => boolean): void {
  const variables = Object.entries(setup.variables).sort((a, b) => strength(...a) - strength(...b));
  for (const [variable, text] of variables) {
    const name = /^KAFKA_(?:CFG_)?(.+)$/.exec(variable)?.[1];
    if (name === undefined || text === undefined || isTaken(variable)) continue;
    // Kubernetes sets this for a service that is called kafka.
    if (name === 'PORT' && text.startsWith('tcp://')) continue;
    const key = (OLD_NAMES[name] ?? name)
      .toLowerCase()
      .replaceAll(/_{1,3}/g, (run) => UNDERSCORES[run] ?? run);
    setup.spelled[key] = asInPropertiesFile(key, text);
  }
  setup.set(setup.spelled);
}

/** Where both spellings are set, Bitnami's image lets the short one say who and where a broker is, and little else. */
function strength(variable: string, text: string | undefined): number {
  // Compose leaves a variable blank if what it stands for is not set.
  if (!text?.trim()) return -1;
  if (/^KAFKA_(?:(?:ADVERTISED_)?LISTENERS|(?:BROKER|NODE)_ID|ZOOKEEPER_CONNECT)$/.test(variable)) return 2;
  return variable.startsWith('KAFKA_CFG_') ? 1 : 0;
}

/** The images write values into a properties file, so users continue lines, and some escape every quote. */
function asInPropertiesFile(key: string, text: string): string {
  const joined = text.replaceAll(/(?<!\\)\\\r?\n[ \t]*/g, '');
  const hasOnlyEscapedQuotes = key.endsWith('sasl.jaas.config') && !/(?<!\\)["']/.test(joined);
  return hasOnlyEscapedQuotes ? joined.replaceAll('\\"', '"') : joined;
}

// A broker has one logger, with Log4j's name for the top one. Its level lasts until the broker stops.
import { LOG_LEVELS, type LogLevel } from '@odradek/platform';
import { ConfigOperation, ConfigSource, ErrorCode, KafkaError } from '@odradek/protocol';
import type { BrokerServices } from '../../broker-services.ts';
import type { ConfigEntry } from './config-entries.ts';
import type { AskedResource } from './config-resource.ts';

const ROOT = 'root';

interface LevelChange {
  readonly name: string;
  readonly configOperation: number;
  readonly value: string | null;
}

const log4jName = (level: LogLevel): string => (level === 'silent' ? 'OFF' : level.toUpperCase());

export function describeLoggers(asked: AskedResource, broker: BrokerServices): ConfigEntry[] {
  requireOwn(asked, broker);
  const level = broker.platform.logThreshold?.get();
  if (!level) return [];
  return [
    {
      name: ROOT,
      value: log4jName(level),
      readOnly: false,
      configSource: ConfigSource.DYNAMIC_BROKER_LOGGER_CONFIG,
      isSensitive: false,
      synonyms: [],
      configType: 0,
      documentation: null,
    },
  ];
}

/** Throws a KafkaError, and changes nothing, if any change is invalid. */
export function alterLoggers(
  asked: AskedResource & { readonly configs: readonly LevelChange[] },
  validateOnly: boolean,
  broker: BrokerServices,
): void {
  requireOwn(asked, broker);
  const { logThreshold } = broker.platform;
  const [level] = asked.configs.map(({ name, configOperation, value }) => {
    if (name !== ROOT || !logThreshold)
      throw new KafkaError(
        ErrorCode.INVALID_CONFIG,
        `Logger ${name} does not exist: the only one is ${ROOT}`,
      );
    if (configOperation !== ConfigOperation.SET)
      throw new KafkaError(ErrorCode.INVALID_REQUEST, `The level of ${ROOT} can only be set`);
    const found = LOG_LEVELS.find((each) => log4jName(each) === value);
    if (found) return found;
    throw new KafkaError(
      ErrorCode.INVALID_CONFIG,
      `A level is one of ${LOG_LEVELS.map(log4jName).join(', ')}`,
    );
  });
  if (level && !validateOnly) logThreshold?.set(level);
}

function requireOwn({ resourceName }: AskedResource, { brokerId }: BrokerServices): void {
  if (resourceName === String(brokerId)) return;
  throw new KafkaError(
    ErrorCode.INVALID_REQUEST,
    `Ask a broker for its own loggers: this is broker ${brokerId}`,
  );
}

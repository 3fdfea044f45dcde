import { BROKER_KEYS, isBrokerKey } from './broker-keys.ts';
import { IGNORED_KEYS_BY_TYPE, LIVE_IGNORED_KEYS } from './ignored-key-types.ts';
import { securityKeyOf } from './security-keys.ts';
import { LISTENER_PREFIX } from './unsupported-keys.ts';
import {
  boolean,
  double,
  int,
  listOf,
  long,
  password,
  short,
  string,
  type ValueType,
} from './value-types.ts';

export interface KeyTraits {
  /** Undefined for a key that Kafka does not declare. */
  readonly type: ValueType<unknown> | undefined;
  readonly isDynamic: boolean;
}

/** Without bounds, since these values have no effect. */
const PLAIN_TYPES: readonly ValueType<unknown>[] = [
  boolean,
  string,
  password,
  short(-Infinity),
  int(-Infinity),
  long(-Infinity),
  double('a number', () => true),
  listOf(string),
  { ...string, name: 'class' },
];

const IGNORED_TYPES = new Map(
  PLAIN_TYPES.flatMap((type) => IGNORED_KEYS_BY_TYPE[type.name].map((key) => [key, type] as const)),
);

/** Of any broker key, with or without effect, and for all listeners or for one. */
export function traitsOf(key: string): KeyTraits {
  if (isBrokerKey(key)) return BROKER_KEYS[key];
  const general = securityKeyOf(key) ?? key.replace(LISTENER_PREFIX, '');
  const type = isBrokerKey(general) ? BROKER_KEYS[general].type : IGNORED_TYPES.get(general);
  return { type, isDynamic: LIVE_IGNORED_KEYS.includes(general === 'num.network.threads' ? general : key) };
}

import type { Config } from '@odradek/metadata';
import { UserError } from '@odradek/platform';
import type { BrokerValue } from '../config/broker-keys.ts';
import { LISTENER_SECURITY_KEYS, type ListenerSecurityKey } from '../config/security-keys.ts';
import { valueProblem } from '../config/value-types.ts';

/** The properties as one listener sees them: those under its prefix hide those that are for all. */
export class ListenerSettings {
  readonly prefix: string;
  readonly #properties: ReadonlyMap<string, string>;

  constructor(listenerName: string, properties: Config) {
    this.prefix = `listener.name.${listenerName.toLowerCase()}.`;
    // Kafka passes over a prefix in capitals, which can leave a listener more open than was meant.
    this.#properties = new Map(
      Object.entries(properties).map(([key, text]) => [key.toLowerCase(), text.trim()]),
    );
  }

  /** The value under this listener's prefix. */
  own(key: string): string | undefined {
    return this.#properties.get(this.prefix + key) || undefined;
  }

  /** An empty value under the prefix unsets the key for this listener. */
  text(key: string): string | undefined {
    return this.#given(key) || undefined;
  }

  /** Set to nothing, which for some keys is not the same as unset. */
  isEmptied(key: string): boolean {
    return this.#given(key) === '';
  }

  #given(key: string): string | undefined {
    return this.#properties.get(this.prefix + key) ?? this.#properties.get(key);
  }

  /** Throws a UserError. Some keys may be set for one mechanism too. */
  get<Key extends ListenerSecurityKey>(key: Key, mechanism?: string): BrokerValue<Key> {
    const { type, default: fallback } = LISTENER_SECURITY_KEYS[key];
    const forMechanism = mechanism && this.own(`${mechanism.toLowerCase()}.${key}`);
    const text = forMechanism ?? this.text(key) ?? fallback;
    const problem = text === undefined ? undefined : valueProblem(key, type, text);
    if (problem) throw new UserError(problem);
    return (text === undefined ? undefined : type.parse(text)) as BrokerValue<Key>;
  }
}

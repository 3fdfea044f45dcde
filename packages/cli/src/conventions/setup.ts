import { parseListeners, parseProtocolMap, splitList } from '@odradek/broker';
import { decodeText, UserError } from '@odradek/platform';

export type Properties = Record<string, string>;

/** What the entry script of an image would find around it. */
export interface Container {
  readonly variables: Readonly<Record<string, string | undefined>>;
  /** Undefined if the file is missing. */
  readFile(path: string): Buffer | undefined;
  /** What a shell command prints. */
  run(command: string): string;
}

export interface DeclaredTopic {
  readonly name: string;
  readonly numPartitions: number;
  readonly replicationFactor: number;
  readonly configs: readonly { readonly name: string; readonly value: string }[];
}

interface Listener {
  readonly name: string;
  readonly port: string;
  readonly protocol: string;
}

/** Bitnami's and Apache's scripts copy a mounted directory into Kafka's own, and settings may name the copy. */
const COPIED_FROM = {
  '/opt/bitnami/kafka/config/': '/bitnami/kafka/config/',
  '/opt/kafka/config/': '/mnt/shared/config/',
};

/** A broker's settings while the conventions work on them. */
export class Setup {
  readonly container: Container;
  readonly variables: Record<string, string | undefined>;
  readonly properties: Properties;
  /** Those of the properties that variables spell. */
  readonly spelled: Properties = {};
  /** Those that come from a mounted file or an override. */
  readonly chosen: Properties;
  readonly topics: DeclaredTopic[] = [];
  readonly notices: { readonly level: 'info' | 'warn'; readonly message: string }[] = [];
  readonly #overrides: Properties;

  constructor(container: Container, file: Properties, overrides: Properties) {
    this.container = container;
    this.variables = { ...container.variables };
    this.properties = { ...file, ...overrides };
    this.chosen = { ...overrides };
    this.#overrides = overrides;
  }

  /** Undefined if it is blank. */
  variable(name: string): string | undefined {
    return unlessBlank(this.variables[name]);
  }

  /** Undefined if it is blank. */
  get(key: string): string | undefined {
    return unlessBlank(this.properties[key]);
  }

  /** An `--override` outlasts every convention. */
  set(properties: Readonly<Record<string, string | undefined>>): void {
    for (const [key, text] of Object.entries(properties))
      if (text !== undefined) this.properties[key] = this.#overrides[key] ?? text;
  }

  setDefaults(properties: Readonly<Record<string, string | undefined>>): void {
    for (const [key, text] of Object.entries(properties))
      if (this.get(key) === undefined) this.set({ [key]: text });
  }

  remove(...keys: string[]): void {
    for (const key of keys) Reflect.deleteProperty(this.properties, key);
  }

  listeners(key = 'listeners'): Listener[] {
    const text = this.get(key);
    const protocols = parseProtocolMap(this.get('listener.security.protocol.map') ?? '');
    return Array.from(text ? parseListeners(key, text) : [], ([name, { port }]) => ({
      name,
      port: String(port),
      protocol: protocols.get(name) ?? name,
    }));
  }

  /** Without a controller's, which serve no clients here. */
  listenersWith(layer: 'SASL' | 'SSL'): Listener[] {
    const ofController = splitList(this.get('controller.listener.names')?.toUpperCase() ?? '');
    return this.listeners().filter(
      ({ name, protocol }) => protocol.includes(layer) && !ofController.includes(name),
    );
  }

  /** Where the file is that an image would have at `path`. */
  locate(path: string): string | undefined {
    const originals = Object.entries(COPIED_FROM).map(([copy, original]) => path.replace(copy, original));
    return [...originals, path].find((candidate) => this.container.readFile(candidate));
  }

  /** `source` says what named the file. */
  readText(path: string, source: string): string {
    const content = this.container.readFile(this.locate(path) ?? path);
    if (!content) throw new UserError(`Cannot read ${path}, which ${source} names: there is no such file`);
    return decodeText(content);
  }
}

export function items(text: string | undefined, separator: string | RegExp): string[] {
  return text?.split(separator).filter((item) => item !== '') ?? [];
}

function unlessBlank(text: string | undefined): string | undefined {
  const trimmed = text?.trim();
  return trimmed === '' ? undefined : trimmed;
}

// A JAAS file becomes the sasl.jaas.config of each listener, which is all that the broker reads.
import {
  checkLoginModule,
  formatJaas,
  type JaasEntry,
  LOGIN_MODULES,
  parseJaasFile,
  UserError,
} from '@odradek/platform';
import type { Setup } from './setup.ts';

const OPTION_VARIABLES = ['JAVA_TOOL_OPTIONS', 'KAFKA_OPTS', 'EXTRA_ARGS'];
const BITNAMI_FILE = '/opt/bitnami/kafka/config/kafka_jaas.conf';
const ZOOKEEPER_MODULE = 'org.apache.zookeeper.server.auth.DigestLoginModule';

export function applyJaasFile(setup: Setup): void {
  const system = systemProperties(setup);
  const path = namedFile(system) ?? setup.locate(BITNAMI_FILE);
  const listeners = setup.listenersWith('SASL');
  const logsInToZooKeeper = setup.get('zookeeper.connect') && system.get('zookeeper.sasl.client') !== 'false';
  if (path === undefined || (listeners.length === 0 && !(logsInToZooKeeper && setup.locate(path)))) return;

  const sections = parseJaasFile(setup.readText(path, 'java.security.auth.login.config'), path);
  const entriesOf = (name: string): JaasEntry[] | undefined =>
    sections.get(name)?.map((entry) => expand(entry, system, `${path}, ${name}`));

  for (const listener of listeners) {
    const name = listener.name.toLowerCase();
    const section = sections.has(`${name}.KafkaServer`) ? `${name}.KafkaServer` : 'KafkaServer';
    const entries = entriesOf(section) ?? [];
    for (const { loginModule } of entries) checkLoginModule(loginModule, `${path}, ${section}`);
    // SCRAM's entry is only for logins between brokers.
    for (const mechanism of ['PLAIN', 'OAUTHBEARER'] as const) {
      const loginModule = LOGIN_MODULES[mechanism];
      const own = entries.filter((entry) => entry.loginModule === loginModule);
      if (own.length === 0) continue;
      // Kafka takes an option from the first entry that has it.
      const options = new Map(own.reverse().flatMap((entry) => [...entry.options]));
      const key = `listener.name.${name}.${mechanism.toLowerCase()}.sasl.jaas.config`;
      setup.setDefaults({ [key]: formatJaas({ loginModule, options }) });
    }
  }

  const section = system.get('zookeeper.sasl.clientconfig') ?? 'Client';
  const [client] = (logsInToZooKeeper && entriesOf(section)) || [];
  if (!client) return;
  if (client.loginModule !== ZOOKEEPER_MODULE) checkLoginModule(client.loginModule, `${path}, ${section}`);
  logInToZooKeeper(setup, client.options.get('username'), client.options.get('password'));
}

/** What a Java client in the container would log in with, as a sasl.jaas.config. */
export function findClientLogin(setup: Setup): string | undefined {
  const system = systemProperties(setup);
  const path = namedFile(system);
  if (path === undefined) return undefined;
  const [entry] =
    parseJaasFile(setup.readText(path, 'java.security.auth.login.config'), path).get('KafkaClient') ?? [];
  return entry && formatJaas(expand(entry, system, `${path}, KafkaClient`));
}

function namedFile(system: ReadonlyMap<string, string>): string | undefined {
  return system.get('java.security.auth.login.config')?.replace(/^=?(?:file:(?:\/\/)?)?/, '');
}

/** There is no SASL towards ZooKeeper. A digest login sends the password in the clear, so it is made only for ACLs. */
export function logInToZooKeeper(setup: Setup, username?: string, password?: string): void {
  if (setup.get('zookeeper.digest.username')) return;
  const needsLogin = setup.get('zookeeper.set.acl')?.toLowerCase() === 'true';
  if (needsLogin) setup.set({ 'zookeeper.digest.username': username, 'zookeeper.digest.password': password });
  const message = needsLogin
    ? "ZooKeeper's user logs in by the digest scheme, not SASL, so its password crosses the link in the clear"
    : "ZooKeeper's user and password are not used, since zookeeper.set.acl is not set";
  setup.notices.push({ level: needsLogin ? 'warn' : 'info', message });
}

/** The -Dname=value options of the JVM. Quotes around them are a habit from the shell. */
function systemProperties(setup: Setup): Map<string, string> {
  const options = OPTION_VARIABLES.map((name) => setup.variable(name) ?? '').join(' ');
  const found = options.matchAll(/(?<![^\s"'])-D([^\s=]+)=["']?([^\s"']*)/g);
  return new Map(Array.from(found, ([, name = '', text = '']) => [name, text]));
}

/** Java replaces ${name} by a system property. Left as typed, it would be a password that anyone can guess. */
function expand({ loginModule, options }: JaasEntry, system: Map<string, string>, place: string): JaasEntry {
  const expanded = Array.from(options, ([option, text]) => {
    const replaced = text.replaceAll(/\$\{([^}]*)\}/g, (_, name: string) => {
      const value = system.get(name);
      if (value === undefined)
        throw new UserError(`${place}: ${option} has a \${...} that no -D option in KAFKA_OPTS defines`);
      return value;
    });
    return [option, replaced] as const;
  });
  return { loginModule, options: new Map(expanded) };
}

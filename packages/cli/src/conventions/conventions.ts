// What the entry scripts of other Kafka images do before they start Kafka. The broker itself sees only properties.
import { applyBitnamiCertificates, applyBitnamiUsers, readSecretFiles } from './bitnami.ts';
import { COMMAND_VARIABLES, runCommands } from './commands.ts';
import { readCreateTopics } from './create-topics.ts';
import { applyJaasFile } from './jaas-file.ts';
import { bindAdvertised, joinListenerNames, replaceHostAndPort } from './listeners.ts';
import { applyClusterId, defaultToLoneNode } from './lone-node.ts';
import { applySecretsDirectory, findCopiedStores, readMountedProperties, useMountedData } from './mounts.ts';
import { type Container, type Properties, Setup } from './setup.ts';
import { spellProperties } from './spelling.ts';

export interface Convention {
  readonly images: string;
  /** The variables that it reads, which spell no property. `*` stands for anything. */
  readonly variables?: string;
  /** In Markdown, for the manual. */
  readonly effect: string;
  readonly apply: (setup: Setup) => void;
}

const WITHOUT_EFFECT = `KAFKA_HEAP_OPTS KAFKA_JVM_* KAFKA_GC_* KAFKA_JMX_* KAFKA_LOG4J_* KAFKA_TOOLS_* KAFKA_DEBUG
  KAFKA_HOME KAFKA_VERSION KAFKA_REST_* KAFKA_SERVICE_* KAFKA_PORT_* KAFKA_SKIP_KRAFT_STORAGE_INIT
  KAFKA_CLIENT_LISTENER* KAFKA_CLIENT_SASL_MECHANISM KAFKA_CONTROLLER_USER KAFKA_CONTROLLER_PASSWORD`;

/** In the order in which they are applied. */
export const CONVENTIONS: readonly Convention[] = [
  {
    images: 'wurstmeister, Bitnami',
    variables: COMMAND_VARIABLES,
    effect:
      'Bash runs the command. Its output is the host, rack, id or voters, and replaces `_{NAME}` in other variables.',
    apply: runCommands,
  },
  {
    images: 'Bitnami',
    variables: 'KAFKA_*_PASSWORD_FILE KAFKA_*_PASSWORDS_FILE KAFKA_*_USER_FILE KAFKA_*_USERS_FILE',
    effect: 'The file holds the value of the variable without `_FILE`.',
    apply: readSecretFiles,
  },
  {
    images: 'Apache, Bitnami',
    effect:
      'A `server.properties` in `/mnt/shared/config` or `/bitnami/kafka/config` is read, as is one that is mounted in `/opt/kafka/config` or `/opt/bitnami/kafka/config`.',
    apply: readMountedProperties,
  },
  {
    images: 'All',
    effect: 'Any `KAFKA_*` variable that is not in this table sets the property that it spells.',
    apply: (setup) => spellProperties(setup, (name) => CONVENTIONS.some((row) => reads(row.variables, name))),
  },
  {
    images: 'wurstmeister',
    effect:
      '`KAFKA_ADVERTISED_HOST_NAME`, `KAFKA_ADVERTISED_PORT`, `KAFKA_HOST_NAME` and `KAFKA_PORT` describe a `PLAINTEXT` listener, as in Kafka 2. The listener keys win.',
    apply: replaceHostAndPort,
  },
  {
    images: 'Apache, Confluent',
    variables: 'ALLOW_PLAINTEXT_LISTENER',
    effect:
      "With `KAFKA_ADVERTISED_LISTENERS` and no `KAFKA_LISTENERS`, the same ports are bound on every interface. If Bitnami's `ALLOW_PLAINTEXT_LISTENER` is set, a single `PLAINTEXT` listener stays on 9092.",
    apply: bindAdvertised,
  },
  {
    images: 'Apache, confluent-local, Bitnami',
    variables: 'KAFKA_ENABLE_KRAFT',
    effect:
      'Without `zookeeper.connect` the broker is a KRaft node, and what is missing is that of a lone one: id 1, advertised as `localhost:9092`, or with `ALLOW_PLAINTEXT_LISTENER` under the name of its container. A `broker.id` with no sign of KRaft still needs a ZooKeeper.',
    apply: defaultToLoneNode,
  },
  {
    images: 'Apache, Confluent, Bitnami',
    variables: 'CLUSTER_ID KAFKA_KRAFT_CLUSTER_ID',
    effect: 'The id of a new KRaft cluster.',
    apply: applyClusterId,
  },
  {
    images: 'Bitnami',
    effect: "In `KAFKA_CFG_LISTENER_NAME_SASL_SSL_...`, the underscore in a listener's name may be single.",
    apply: joinListenerNames,
  },
  {
    images: 'All',
    effect:
      'Unless `log.dirs` is set, logs go to a writable volume at `/bitnami`, `/bitnami/kafka`, `/kafka`, `/tmp/kafka-logs` or `/tmp/kraft-combined-logs`. Logs that exist stay where they are.',
    apply: useMountedData,
  },
  {
    images: 'Apache, Confluent',
    variables: 'KAFKA_SSL_*_FILENAME KAFKA_SSL_*_CREDENTIALS',
    effect: 'The key store, the trust store and the files with their passwords, in `/etc/kafka/secrets`.',
    apply: applySecretsDirectory,
  },
  {
    images: 'Bitnami',
    variables: 'KAFKA_CERTIFICATE_PASSWORD KAFKA_TLS_*',
    effect:
      '`kafka.keystore.*` and `kafka.truststore.*` in `config/certs` serve the TLS listeners, and clients need certificates unless `KAFKA_TLS_CLIENT_AUTH` says otherwise.',
    apply: applyBitnamiCertificates,
  },
  {
    images: 'Apache, Bitnami',
    effect:
      'A store in `/opt/kafka/config` or `/opt/bitnami/kafka/config` is also looked for in the mounted directory.',
    apply: findCopiedStores,
  },
  {
    images: 'All',
    variables: 'KAFKA_OPTS EXTRA_ARGS JAVA_TOOL_OPTIONS',
    effect:
      "`-Djava.security.auth.login.config` names [a JAAS file](security.md#jaas-files). Bitnami's `config/kafka_jaas.conf` needs no naming.",
    apply: applyJaasFile,
  },
  {
    images: 'Bitnami',
    variables: `KAFKA_CLIENT_USERS KAFKA_CLIENT_PASSWORDS KAFKA_BROKER_USER KAFKA_BROKER_PASSWORD
      KAFKA_INTER_BROKER_USER KAFKA_INTER_BROKER_PASSWORD KAFKA_ZOOKEEPER_PROTOCOL KAFKA_ZOOKEEPER_USER
      KAFKA_ZOOKEEPER_PASSWORD KAFKA_ZOOKEEPER_TLS_*`,
    effect:
      'Users for PLAIN and SCRAM, and the login to ZooKeeper. There is no default password. With `KAFKA_CFG_*` variables, both mechanisms are enabled unless others are named.',
    apply: applyBitnamiUsers,
  },
  {
    images: 'wurstmeister',
    variables: 'KAFKA_CREATE_TOPICS KAFKA_CREATE_TOPICS_SEPARATOR',
    effect:
      '`orders:3:1,prices:1:1:compact` gives names, partitions, replicas and cleanup policies. `--config=KEY=VALUE` may follow a policy. Each topic is created once there are brokers enough.',
    apply: readCreateTopics,
  },
  {
    images: 'All',
    variables: WITHOUT_EFFECT,
    effect: 'None. The log names those that are set.',
    apply(setup: Setup): void {
      // Our own image sets KAFKA_HOME, for scripts that name it.
      const names = Object.keys(setup.variables).filter(
        (name) => name !== 'KAFKA_HOME' && reads(WITHOUT_EFFECT, name),
      );
      const message = `These variables have no effect here: ${names.join(', ')}`;
      if (names.length > 0) setup.notices.push({ level: 'info', message });
    },
  },
];

function reads(variables: string | undefined, name: string): boolean {
  return new RegExp(`^(?:${variables?.replaceAll(/\s+/g, '|').replaceAll('*', '.*') ?? ''})$`).test(name);
}

const NO_CONTAINER: Container = { variables: {}, readFile: () => undefined, run: () => '' };

/** Without a container, only the keys that Kafka 3 dropped are seen to. Throws a UserError that quotes no secret. */
export function applyConventions(file: Properties, overrides: Properties, container?: Container): Setup {
  const setup = new Setup(container ?? NO_CONTAINER, file, overrides);
  if (container) for (const { apply } of CONVENTIONS) apply(setup);
  else replaceHostAndPort(setup);
  return setup;
}

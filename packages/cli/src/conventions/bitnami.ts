// Bitnami's image makes the settings of TLS and SASL from variables of its own.
import { formatJaas, formatJaasOptions, LOGIN_MODULES, UserError } from '@odradek/platform';
import { logInToZooKeeper } from './jaas-file.ts';
import { items, type Setup } from './setup.ts';

const CERTIFICATES = '/opt/bitnami/kafka/config/certs';

export function readSecretFiles(setup: Setup): void {
  for (const name of Object.keys(setup.variables)) {
    const target = /^(KAFKA_.+_(?:PASSWORD|USER)S?)_FILE$/.exec(name)?.[1];
    const path = setup.variable(name);
    if (target && path) setup.variables[target] = setup.readText(path, name);
  }
}

export function applyBitnamiCertificates(setup: Setup): void {
  const listeners = setup.listenersWith('SSL');
  const type = setup.variable('KAFKA_TLS_TYPE')?.toUpperCase() === 'PEM' ? 'pem' : 'jks';
  const keyStore = listeners.length > 0 && setup.locate(`${CERTIFICATES}/kafka.keystore.${type}`);
  if (!keyStore) return;
  const password = setup.variable('KAFKA_CERTIFICATE_PASSWORD');
  if (!setup.get('ssl.keystore.location') && !setup.get('ssl.keystore.key')) {
    const read = (path: string): string => setup.readText(path, 'KAFKA_TLS_TYPE=PEM');
    setup.set(
      type === 'jks'
        ? { 'ssl.keystore.location': keyStore }
        : {
            'ssl.keystore.key': read(`${CERTIFICATES}/kafka.keystore.key`),
            'ssl.keystore.certificate.chain': read(keyStore),
          },
    );
  }
  if (!setup.get('ssl.truststore.certificates')) {
    const trustStore =
      setup.variable('KAFKA_TLS_TRUSTSTORE_FILE') ?? setup.locate(`${CERTIFICATES}/kafka.truststore.${type}`);
    setup.setDefaults({ 'ssl.truststore.location': trustStore });
  }
  setup.setDefaults({
    'ssl.key.password': password,
    'ssl.keystore.password': password,
    'ssl.truststore.password': password,
    'ssl.client.auth': setup.variable('KAFKA_TLS_CLIENT_AUTH') ?? 'required',
  });
  for (const { name } of listeners) {
    const key = `listener.name.${name.toLowerCase()}.ssl.client.auth`;
    setup.setDefaults({ [key]: setup.variable(`KAFKA_TLS_${name}_CLIENT_AUTH`) });
  }
}

export function applyBitnamiUsers(setup: Setup): void {
  applyZooKeeperProtocol(setup);
  const listeners = setup.listenersWith('SASL');
  if (listeners.length === 0) return;
  const clients = usersOf(setup, ['CLIENT_USERS', 'BROKER_USER'], ['CLIENT_PASSWORDS', 'BROKER_PASSWORD']);
  const brokers = usersOf(setup, ['INTER_BROKER_USER'], ['INTER_BROKER_PASSWORD']);

  const interBroker = setup.get('inter.broker.listener.name')?.toUpperCase() ?? 'INTERNAL';
  const plainKey = (name: string): string => `listener.name.${name.toLowerCase()}.plain.sasl.jaas.config`;
  for (const { name } of listeners) {
    const options = new Map(name === interBroker ? [...brokers, ...clients] : clients);
    if (options.size > 0)
      setup.setDefaults({ [plainKey(name)]: formatJaas({ loginModule: LOGIN_MODULES.PLAIN, options }) });
  }

  const hasUsers = clients.length + brokers.length > 0;
  if (hasUsers || Object.keys(setup.variables).some((name) => name.startsWith('KAFKA_CFG_'))) {
    // A listener does not start with PLAIN and no user for it.
    const plain = listeners.every(({ name }) => setup.get(plainKey(name))) ? 'PLAIN,' : '';
    setup.setDefaults({ 'sasl.enabled.mechanisms': `${plain}SCRAM-SHA-256,SCRAM-SHA-512` });
  }

  const brokersUseScram = setup.get('sasl.mechanism.inter.broker.protocol')?.startsWith('SCRAM');
  const scramUsers = new Map(brokersUseScram ? [...brokers, ...clients] : clients);
  if (scramUsers.size > 0 && setup.get('sasl.enabled.mechanisms')?.includes('SCRAM'))
    setup.setDefaults({ 'sasl.scram.initial.users': formatJaasOptions(scramUsers) });
}

/** As options of JAAS. The image's default password is public, so a user without one is a mistake. */
function usersOf(setup: Setup, userNames: string[], passwordNames: string[]): [string, string][] {
  const list = (names: string[]): string[] =>
    items(names.map((name) => setup.variable(`KAFKA_${name}`)).find(Boolean), /[,;\s]/);
  const [named, passwords] = [list(userNames), list(passwordNames)];
  const users = named.length === 0 && passwords.length === 1 ? ['user'] : named;
  if (users.length !== passwords.length) {
    throw new UserError(
      `KAFKA_${userNames[0] ?? ''} has ${users.length} name(s), but KAFKA_${passwordNames[0] ?? ''} has ${passwords.length} password(s)`,
    );
  }
  return users.map((user, index) => [`user_${user}`, passwords[index] ?? '']);
}

function applyZooKeeperProtocol(setup: Setup): void {
  const protocol = setup.variable('KAFKA_ZOOKEEPER_PROTOCOL')?.toUpperCase();
  if (!protocol || !setup.get('zookeeper.connect')) return;
  // The broker refuses this, with the reason.
  if (protocol.includes('SSL')) setup.set({ 'zookeeper.ssl.client.enable': 'true' });
  if (protocol.includes('SASL'))
    logInToZooKeeper(
      setup,
      setup.variable('KAFKA_ZOOKEEPER_USER'),
      setup.variable('KAFKA_ZOOKEEPER_PASSWORD'),
    );
}

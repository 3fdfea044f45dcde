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
  if (listeners.length === 0) return;
  const type = setup.variable('KAFKA_TLS_TYPE')?.toUpperCase() === 'PEM' ? 'pem' : 'jks';
  const keyStore = setup.locate(`${CERTIFICATES}/kafka.keystore.${type}`);
  if (keyStore) useKeyStore(setup, keyStore, type);
  // What the variables ask of clients holds wherever the stores are.
  const password = setup.variable('KAFKA_CERTIFICATE_PASSWORD');
  setup.setDefaults({
    'ssl.truststore.location': setup.get('ssl.truststore.certificates')
      ? undefined
      : (setup.variable('KAFKA_TLS_TRUSTSTORE_FILE') ??
        (keyStore && setup.locate(`${CERTIFICATES}/kafka.truststore.${type}`))),
    'ssl.key.password': password,
    'ssl.keystore.password': password,
    'ssl.truststore.password': password,
    'ssl.client.auth': setup.variable('KAFKA_TLS_CLIENT_AUTH') ?? (keyStore && 'required'),
  });
  for (const { name } of listeners) {
    const key = `listener.name.${name.toLowerCase()}.ssl.client.auth`;
    setup.setDefaults({ [key]: setup.variable(`KAFKA_TLS_${name}_CLIENT_AUTH`) });
  }
}

function useKeyStore(setup: Setup, path: string, type: 'jks' | 'pem'): void {
  if (setup.get('ssl.keystore.location') ?? setup.get('ssl.keystore.key')) return;
  const read = (file: string): string => setup.readText(file, 'KAFKA_TLS_TYPE=PEM');
  setup.set(
    type === 'jks'
      ? { 'ssl.keystore.location': path }
      : {
          'ssl.keystore.key': read(`${CERTIFICATES}/kafka.keystore.key`),
          'ssl.keystore.certificate.chain': read(path),
        },
  );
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
  // Only a plural holds a list, so a single password may have any character.
  const valuesOf = (name: string): string[] => {
    const text = setup.variable(`KAFKA_${name}`);
    return text === undefined || name.endsWith('S') ? items(text, /[,;\s]/) : [text];
  };
  const list = (names: string[]): string[] => names.map(valuesOf).find(({ length }) => length > 0) ?? [];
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

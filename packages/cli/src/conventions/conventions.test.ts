import { LOGIN_MODULES, parseJaas } from '@odradek/platform';
import { describe, expect, it } from 'vitest';
import { applyConventions } from './conventions.ts';

type Strings = Record<string, string>;

const IMAGE_FILE = { listeners: 'PLAINTEXT://:9092', 'log.dir': '/var/lib/kafka/data' };
const ZOOKEEPER = { KAFKA_ZOOKEEPER_CONNECT: 'zookeeper:2181' };

const setUp = (variables: Strings, files: Record<string, string | Buffer> = {}, file: Strings = IMAGE_FILE) =>
  applyConventions(
    file,
    {},
    {
      variables,
      readFile: (path) => (path in files ? Buffer.from(files[path]) : undefined),
      run: (command) => command.replace('echo', ''),
    },
  );
const propertiesOf = (variables: Strings, files = {}) =>
  setUp({ ...ZOOKEEPER, ...variables }, files).properties;

describe('variables', () => {
  it("spell properties as in Apache's and Bitnami's images", () => {
    const variables = { KAFKA_A_B__C___D: '1', KAFKA_CFG_BROKER_ID: '2', KAFKA_MAX_MESSAGE_BYTES: '3' };
    const idle = { PATH: '/bin', KAFKA_HEAP_OPTS: '-Xmx1g', KAFKA_PORT: 'tcp://10.0.0.1:9092' };
    const { properties, notices } = setUp({ ...variables, ...idle }, {}, {});
    expect(properties).toEqual({ 'a.b_c-d': '1', 'broker.id': '2', 'message.max.bytes': '3' });
    expect(notices).toEqual([{ level: 'info', message: expect.stringMatching(/: KAFKA_HEAP_OPTS$/) }]);
  });

  it('win over files, and lose to overrides', () => {
    const container = {
      variables: { KAFKA_C: 'variable', KAFKA_D: 'variable' },
      readFile: (path: string) =>
        path === '/mnt/shared/config/server.properties' ? Buffer.from('b=mount\nc=mount') : undefined,
      run: () => '',
    };
    expect(applyConventions({ a: 'file', b: 'file' }, { d: 'override' }, container).properties).toMatchObject(
      { a: 'file', b: 'mount', c: 'variable', d: 'override' },
    );
  });

  it('that are blank lose to the other spelling', () => {
    const variables = { KAFKA_ZOOKEEPER_CONNECT: ' ', KAFKA_CFG_ZOOKEEPER_CONNECT: 'zk:2181' };
    expect(propertiesOf(variables)['zookeeper.connect']).toBe('zk:2181');
  });

  it('go to the listener whose name they spell in full', () => {
    const properties = propertiesOf({
      KAFKA_LISTENERS: 'SASL_SSL://:1,SASL_SSL_HOST://:2',
      KAFKA_LISTENER_NAME_SASL_SSL_HOST_SSL_CLIENT_AUTH: 'required',
    });
    expect(properties['listener.name.sasl_ssl_host.ssl.client.auth']).toBe('required');
  });

  it('take the output of commands', () => {
    const commands = { HOSTNAME_COMMAND: 'echo host', PORT_COMMAND: 'echo 7', BROKER_ID_COMMAND: 'echo 3' };
    const advertised = { KAFKA_ADVERTISED_LISTENERS: 'PLAINTEXT://_{HOSTNAME_COMMAND}:_{PORT_COMMAND}' };
    expect(propertiesOf({ ...commands, ...advertised })).toMatchObject({
      'advertised.listeners': 'PLAINTEXT://host:7',
      'broker.id': '3',
    });
    expect(() => propertiesOf({ RACK_COMMAND: 'echo' })).toThrow('RACK_COMMAND printed nothing');
  });

  it.each([
    `${LOGIN_MODULES.PLAIN} required \\\n  user_a="b";\n`,
    `${LOGIN_MODULES.PLAIN} required \\ user_a="b";`,
    `${LOGIN_MODULES.PLAIN} required user_a=\\"b\\";`,
  ])('give the JAAS value %j to a listener with an underscore', (text) => {
    const properties = propertiesOf({
      KAFKA_CFG_LISTENERS: 'SASL_SSL://:9092',
      KAFKA_CFG_LISTENER_NAME_SASL_SSL_PLAIN_SASL_JAAS_CONFIG: text,
    });
    const { options } = parseJaas(properties['listener.name.sasl_ssl.plain.sasl.jaas.config']);
    expect([...options]).toEqual([['user_a', 'b']]);
  });
});

describe('listeners', () => {
  it.each<[Strings, string, string]>([
    [
      { KAFKA_ADVERTISED_LISTENERS: 'A://kafka:29092,B://[::1]:9092' },
      'A://0.0.0.0:29092,B://0.0.0.0:9092',
      'A://kafka:29092,B://[::1]:9092',
    ],
    [{ KAFKA_ADVERTISED_LISTENERS: 'A://a:2', KAFKA_LISTENERS: 'A://:1' }, 'A://:1', 'A://a:2'],
    [
      { KAFKA_CFG_ADVERTISED_LISTENERS: 'PLAINTEXT://a:2', ALLOW_PLAINTEXT_LISTENER: 'yes' },
      'PLAINTEXT://:9092',
      'PLAINTEXT://a:2',
    ],
    [{ KAFKA_ADVERTISED_HOST_NAME: 'a' }, 'PLAINTEXT://:9092', 'PLAINTEXT://a:9092'],
    [{ KAFKA_ADVERTISED_HOST_NAME: 'a', KAFKA_PORT: '1' }, 'PLAINTEXT://:1', 'PLAINTEXT://a:1'],
    [{ KAFKA_ADVERTISED_HOST_NAME: 'a', KAFKA_ADVERTISED_PORT: '2' }, 'PLAINTEXT://:9092', 'PLAINTEXT://a:2'],
    [
      { KAFKA_ADVERTISED_HOST_NAME: 'a', KAFKA_LISTENERS: 'PLAINTEXT://:1', KAFKA_PORT: '3' },
      'PLAINTEXT://:1',
      'PLAINTEXT://a:1',
    ],
    [
      { KAFKA_ADVERTISED_HOST_NAME: 'a', KAFKA_ADVERTISED_LISTENERS: 'PLAINTEXT://b:1' },
      'PLAINTEXT://0.0.0.0:1',
      'PLAINTEXT://b:1',
    ],
  ])('of %j', (variables, listeners, advertised) => {
    expect(propertiesOf(variables)).toMatchObject({ listeners, 'advertised.listeners': advertised });
  });

  it("win over a file's leftover advertised.host.name, which counts only without them", () => {
    const leftover = {
      listeners: 'PLAINTEXT://:9092',
      'advertised.host.name': 'old',
      'host.name': 'old',
      port: '1',
    };
    expect(applyConventions(leftover, {}).properties).toEqual(leftover);
    expect(setUp(ZOOKEEPER, {}, leftover).properties).toMatchObject(leftover);
    const mounted = { '/mnt/shared/config/server.properties': 'listeners=PLAINTEXT://:9092' };
    expect(propertiesOf({ KAFKA_PORT: '1' }, mounted).listeners).toBe('PLAINTEXT://:9092');
    expect(applyConventions({ 'advertised.host.name': 'old', port: '1' }, {}).properties).toEqual({
      listeners: 'PLAINTEXT://localhost:1',
      'advertised.listeners': 'PLAINTEXT://old:1',
    });
  });
});

describe('without a ZooKeeper', () => {
  it('no settings make a lone node, which outside the image is on loopback', () => {
    expect(setUp({ CLUSTER_ID: 'abc' }).properties).toMatchObject({
      'process.roles': 'broker,controller',
      'node.id': '1',
      'cluster.id': 'abc',
      listeners: 'PLAINTEXT://:9092,CONTROLLER://localhost:29093',
      'advertised.listeners': 'PLAINTEXT://localhost:9092',
      'controller.quorum.voters': '1@localhost:29093',
    });
    expect(setUp({}, {}, {}).properties.listeners).toMatch(/^PLAINTEXT:\/\/localhost:9092,/);
  });

  it("Bitnami's lone node advertises the name of its container", () => {
    const { properties } = setUp({ ALLOW_PLAINTEXT_LISTENER: 'yes' });
    expect(properties.listeners).toBe('PLAINTEXT://:9092,CONTROLLER://localhost:29093');
    expect(properties).not.toHaveProperty(['advertised.listeners']);
  });

  it.each<Strings>([{ KAFKA_BROKER_ID: '2' }, { KAFKA_ENABLE_KRAFT: 'no' }, ZOOKEEPER])(
    '%j makes none',
    (variables) => expect(setUp(variables).properties).not.toHaveProperty(['process.roles']),
  );
});

it('keeps logs on a mounted volume, unless they are elsewhere already', () => {
  const mounted = (path: string) => ({ '/proc/self/mountinfo': `1 0 0:1 / / rw\n2 1 8:1 /v ${path} rw\n` });
  const stored = { '/var/lib/kafka/data/meta.properties': 'version=3' };
  expect(propertiesOf({}, mounted('/bitnami'))['log.dir']).toBe('/bitnami/kafka/data');
  expect(propertiesOf({}, mounted('/tmp/kafka-logs'))['log.dir']).toBe('/tmp/kafka-logs');
  expect(propertiesOf({}, mounted('/kafka'))['log.dir']).toBe('/kafka/kafka-logs');
  expect(propertiesOf({}, mounted('/bitnami/kafka/config'))['log.dir']).toBe('/var/lib/kafka/data');
  expect(setUp(ZOOKEEPER, { ...mounted('/bitnami'), ...stored })).toMatchObject({
    properties: { 'log.dir': '/var/lib/kafka/data' },
    notices: [{ level: 'warn', message: expect.stringContaining('not on the volume') }],
  });
});

it('takes no read-only mount for logs, and leaves them on their volume when another is added', () => {
  const mounts = (options: string) => ({
    '/proc/self/mountinfo': `1 0 8:1 /a /kafka ${options},relatime\n2 0 8:1 /b /tmp/kafka-logs rw,relatime\n`,
  });
  const stored = { '/tmp/kafka-logs/meta.properties': 'version=3' };
  expect(propertiesOf({}, mounts('ro'))['log.dir']).toBe('/tmp/kafka-logs');
  expect(propertiesOf({}, { ...mounts('rw'), ...stored })['log.dir']).toBe('/tmp/kafka-logs');
});

it('leaves an installed Kafka and its disks alone', () => {
  const installed = { '/opt/kafka/config/server.properties': 'num.partitions=7' };
  const mounts = { '/proc/self/mountinfo': '1 0 8:1 / /kafka rw\n2 0 8:2 / /opt/kafka/config rw' };
  expect(propertiesOf({}, installed)).not.toHaveProperty(['num.partitions']);
  expect(propertiesOf({}, { ...installed, ...mounts })['num.partitions']).toBe('7');
  expect(setUp(ZOOKEEPER, mounts, { 'log.dir': '/mine' }).properties['log.dir']).toBe('/mine');
});

it('reads the topics to create', () => {
  const topics = [
    { name: 'a', numPartitions: 3, replicationFactor: 1, configs: [] },
    {
      name: 'b',
      numPartitions: 1,
      replicationFactor: 2,
      configs: [{ name: 'cleanup.policy', value: 'compact' }],
    },
  ];
  for (const [text, separator] of [
    ['a:3:1,b:1:2:compact'],
    ['"a:3:1, b:1:2:compact,"\r\n'],
    ['a:3:1\nb:1:2:compact', "$'\\n'"],
    ['a:3:1;b:1:2:compact', ';'],
  ])
    expect(setUp({ KAFKA_CREATE_TOPICS: text, KAFKA_CREATE_TOPICS_SEPARATOR: separator }).topics).toEqual(
      topics,
    );
  expect(() => setUp({ KAFKA_CREATE_TOPICS: 'a:many:1' })).toThrow('"a:many:1" in KAFKA_CREATE_TOPICS');
});

it.each([
  'a:1:1:delete --config=retention.ms=-1 --config=segment.ms=9,b:1:1',
  'a:1:1:delete  --config retention.ms=-1 \\\r\n  --config=segment.ms=9, \\\n b:1:1',
])('reads the options after a policy in %j', (text) => {
  const { topics } = setUp({ KAFKA_CREATE_TOPICS: text });
  expect(topics.map(({ name, configs }) => [name, ...configs.map((it) => `${it.name}=${it.value}`)])).toEqual(
    [['a', 'cleanup.policy=delete', 'retention.ms=-1', 'segment.ms=9'], ['b']],
  );
});

it.each(['--config=a=b', 'a:1:1:compact --config=b', 'a:1:1:compact --force'])(
  'makes no topic of %j',
  (text) => {
    expect(() => setUp({ KAFKA_CREATE_TOPICS: text })).toThrow(`"${text}" in KAFKA_CREATE_TOPICS`);
  },
);

describe('stores', () => {
  const tls = { KAFKA_ADVERTISED_LISTENERS: 'SSL://a:9093' };

  it('are in /etc/kafka/secrets', () => {
    const variables = { ...tls, KAFKA_SSL_KEYSTORE_FILENAME: 'k.jks', KAFKA_SSL_KEY_CREDENTIALS: 'creds' };
    expect(propertiesOf(variables, { '/etc/kafka/secrets/creds': '\ufeffword\r\n' })).toMatchObject({
      'ssl.keystore.location': '/etc/kafka/secrets/k.jks',
      'ssl.key.password': 'word',
    });
    expect(() => propertiesOf(variables)).toThrow(/^KAFKA_SSL_KEY_CREDENTIALS must name a file(?!.*creds)/);
  });

  it("are in Bitnami's certs, and clients then need certificates", () => {
    const certs = '/bitnami/kafka/config/certs';
    const files = {
      [`${certs}/kafka.keystore.jks`]: 'k',
      [`${certs}/kafka.truststore.jks`]: 't',
      '/p': 'word\n',
    };
    expect(propertiesOf({ ...tls, KAFKA_CERTIFICATE_PASSWORD_FILE: '/p' }, files)).toMatchObject({
      'ssl.keystore.location': `${certs}/kafka.keystore.jks`,
      'ssl.truststore.location': `${certs}/kafka.truststore.jks`,
      'ssl.truststore.password': 'word',
      'ssl.client.auth': 'required',
    });
  });

  it("may be elsewhere, and clients still need what Bitnami's variables ask for", () => {
    const elsewhere = { ...tls, KAFKA_CFG_SSL_KEYSTORE_LOCATION: '/k.jks' };
    const asked = { KAFKA_TLS_CLIENT_AUTH: 'requested', KAFKA_TLS_SSL_CLIENT_AUTH: 'required' };
    expect(propertiesOf({ ...elsewhere, ...asked, KAFKA_TLS_TRUSTSTORE_FILE: '/t.jks' })).toMatchObject({
      'ssl.client.auth': 'requested',
      'listener.name.ssl.ssl.client.auth': 'required',
      'ssl.truststore.location': '/t.jks',
    });
    expect(propertiesOf(elsewhere)).not.toHaveProperty(['ssl.client.auth']);
  });

  it('are found in the mounted directory, though a space follows the path', () => {
    const files = {
      '/mnt/shared/config/server.properties': '\ufeffssl.keystore.location=/opt/kafka/config/k.jks \r\n',
      '/mnt/shared/config/k.jks': 'k',
    };
    expect(propertiesOf(tls, files)['ssl.keystore.location']).toBe('/mnt/shared/config/k.jks');
  });
});

describe('users', () => {
  const sasl = {
    KAFKA_LISTENERS: 'INTERNAL://:1,CLIENT://:2',
    KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: 'INTERNAL:SASL_PLAINTEXT,CLIENT:SASL_PLAINTEXT',
  };
  const named = { ...sasl, KAFKA_OPTS: '-Xmx1g -Djava.security.auth.login.config=/jaas.conf -Dword=b' };
  const optionsOf = (properties: Strings, listener: string) =>
    Object.fromEntries(parseJaas(properties[`listener.name.${listener}.plain.sasl.jaas.config`]).options);
  const FILE = `KafkaServer {
  ${LOGIN_MODULES.SCRAM} required;
  ${LOGIN_MODULES.PLAIN} required
    user_alice="zámek";
};
client.KafkaServer { ${LOGIN_MODULES.PLAIN} required user_bob="\${word}"; };
KafkaClient { com.sun.security.auth.module.Krb5LoginModule required; };
Client { org.apache.zookeeper.server.auth.DigestLoginModule required username="zk" password="c"; };
`;

  it.each([
    ['LF', FILE],
    ['CRLF and a byte order mark', `\ufeff${FILE.replaceAll('\n', ' \r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${FILE}`, 'utf16le')],
  ])("come from a listener's section of a JAAS file with %s, or else from KafkaServer", (_name, content) => {
    const properties = propertiesOf(named, { '/jaas.conf': content });
    expect(optionsOf(properties, 'internal')).toEqual({ user_alice: 'zámek' });
    expect(optionsOf(properties, 'client')).toEqual({ user_bob: 'b' });
  });

  it("come from a listener's own setting first", () => {
    const own = { KAFKA_LISTENER_NAME_CLIENT_PLAIN_SASL_JAAS_CONFIG: 'M required user_own="x";' };
    expect(optionsOf(propertiesOf({ ...named, ...own }, { '/jaas.conf': FILE }), 'client')).toEqual({
      user_own: 'x',
    });
  });

  it("include ZooKeeper's only where ACLs need it", () => {
    const login = { 'zookeeper.digest.username': 'zk', 'zookeeper.digest.password': 'c' };
    const files = { '/jaas.conf': FILE };
    expect(propertiesOf({ ...named, KAFKA_ZOOKEEPER_SET_ACL: 'true' }, files)).toMatchObject(login);
    expect(propertiesOf(named, files)).not.toHaveProperty(['zookeeper.digest.password']);
  });

  it.each([
    [
      FILE.replace(LOGIN_MODULES.SCRAM, 'my.LdapLoginModule'),
      'KafkaServer: the login module my.LdapLoginModule',
    ],
    [FILE.replace('auth.Digest', 'auth.Krb5'), 'Client: the login module'],
    [FILE.replace('{word}', '{other}'), 'user_bob has a ${...} that no -D option'],
  ])('stop the broker where they cannot be known: %#', (content, message) => {
    expect(() => propertiesOf(named, { '/jaas.conf': content })).toThrow(message);
  });

  it("come from Bitnami's kafka_jaas.conf, with the mechanisms that it can serve", () => {
    const mechanismsOf = (content: string) =>
      propertiesOf({ ...sasl, KAFKA_CFG_NODE_ID: '1' }, { '/bitnami/kafka/config/kafka_jaas.conf': content })[
        'sasl.enabled.mechanisms'
      ];
    expect(mechanismsOf(FILE.replace('${word}', 'b'))).toBe('PLAIN,SCRAM-SHA-256,SCRAM-SHA-512');
    expect(mechanismsOf(`KafkaServer { ${LOGIN_MODULES.SCRAM} required; };`)).toBe(
      'SCRAM-SHA-256,SCRAM-SHA-512',
    );
  });

  it("are not looked for on behalf of a controller's listener", () => {
    const variables = {
      ...named,
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: 'INTERNAL:SASL_PLAINTEXT,CLIENT:PLAINTEXT',
      KAFKA_CONTROLLER_LISTENER_NAMES: 'internal',
    };
    expect(Object.keys(propertiesOf(variables, { '/jaas.conf': FILE })).join()).not.toContain('sasl.');
  });

  it('never come with unsigned tokens', () => {
    const content = `KafkaServer { ${LOGIN_MODULES.OAUTHBEARER} required unsecuredLoginStringClaim_sub="a"; };`;
    expect(Object.keys(propertiesOf(named, { '/jaas.conf': content })).join()).not.toContain('unsigned');
  });

  it("come from Bitnami's variables, with no default password", () => {
    const users = { KAFKA_CLIENT_USERS: 'a,b', KAFKA_CLIENT_PASSWORDS: '1;"2' };
    const brokers = { KAFKA_INTER_BROKER_USER: 'c', KAFKA_INTER_BROKER_PASSWORD: '3, 4' };
    const properties = propertiesOf({ ...sasl, ...users, ...brokers });
    expect(optionsOf(properties, 'client')).toEqual({ user_a: '1', user_b: '"2' });
    expect(optionsOf(properties, 'internal')).toEqual({ user_a: '1', user_b: '"2', user_c: '3, 4' });
    expect(properties['sasl.scram.initial.users']).toBe('"user_a"="1" "user_b"="\\"2"');
    expect(Object.keys(propertiesOf(sasl)).join()).not.toContain('sasl.');
    expect(() => propertiesOf({ ...sasl, KAFKA_CLIENT_USERS: 'a' })).toThrow('has 0 password(s)');
  });
});

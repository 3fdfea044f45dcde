import { silentLogger, UserError } from '@odradek/platform';
import { describe, expect, it } from 'vitest';
import { BROKER_KEYS } from './broker-keys.ts';
import { LiveConfig } from './live-config.ts';
import { checkProperties } from './static-config.ts';

function check(changes = {}) {
  const warnings = [];
  const logger = { ...silentLogger, warn: (message) => warnings.push(message) };
  const config = checkProperties(
    { 'broker.id': '1', 'zookeeper.connect': 'localhost:2181', ...changes },
    logger,
  );
  return { ...config, warnings, live: new LiveConfig(config, logger) };
}

describe('checkProperties', () => {
  it('binds only loopback by default', () => {
    const { listeners, warnings } = check();
    expect([listeners.clients[0].bind.host, listeners.interBroker.bindHost, listeners.http.host]).toEqual(
      Array(3).fill('127.0.0.1'),
    );
    expect(warnings).toEqual([]);
  });

  it.each([
    ['transaction.max.timeout.ms', '15m'],
    ['max.connection.creation.rate', '-1'],
    ['queued.max.request.bytes', 'lots'],
    ['sasl.server.max.receive.size', '1MB'],
  ])('refuses a mistake in %s', (key, text) => {
    expect(() => check({ [key]: text })).toThrow(key);
  });

  it.each(['log.retention.ms', 'log.retention.minutes', 'log.retention.hours'])(
    'takes any negative %s to mean for ever',
    (key) => {
      expect(check({ [key]: '-5' }).live.current.getForTopic('retention.ms', {})).toBe(-1);
    },
  );

  it.each([
    ['connections.max.idle.ms', -2],
    ['controlled.shutdown.max.retries', 0],
    ['controlled.shutdown.retry.backoff.ms', 0],
    ['group.min.session.timeout.ms', 0],
    ['leader.imbalance.per.broker.percentage', 1000],
  ] as const)('takes %s=%i, as Kafka does', (key, value) => {
    expect(check({ [key]: String(value) }).live.get(key)).toBe(value);
  });

  it('has a valid default for every key', () => {
    const { live } = check();
    for (const [key, definition] of Object.entries(BROKER_KEYS)) {
      if (definition.default !== undefined) expect(live.get(key), key).toBeDefined();
    }
  });

  it("starts with Kafka's defaults for the restrictions that it refuses", () => {
    const defaults = {
      'log.message.timestamp.difference.max.ms': '9223372036854775807',
      'log.cleaner.io.max.bytes.per.second': '1.7976931348623157E308',
      'listener.name.public.max.connections': '2147483647',
      'cordoned.log.dirs': '',
    };
    expect(check(defaults).warnings).toEqual([]);
  });

  it.each([
    { 'log.cleaner.io.max.bytes.per.second': '1.7976931348623157E+308' },
    { 'quota.consumer.default': '9223372036854775807' },
    { 'listener.name.public.sasl.server.max.receive.size': '524288' },
    { 'listener.name.public.max.connections': '100', 'max.connections': '100' },
  ])('starts with %o, which restricts nothing more', (changes) => {
    expect(check(changes).warnings).toEqual([]);
  });

  it('drops spaces around values', () => {
    expect(check({ 'broker.id': '7  ', 'broker.rack': ' a\t' }).properties).toMatchObject({
      'broker.id': '7',
      'broker.rack': 'a',
    });
  });

  it.each(['"west"', 'west # by the door'])('warns that it takes %s as typed', (rack) => {
    const { properties, warnings } = check({ 'broker.rack': rack, 'cluster.secret': rack });
    expect(properties['broker.rack']).toBe(rack);
    expect(warnings).toEqual([expect.stringContaining('broker.rack is taken as typed')]);
  });

  it.each(['"/data"', '/data, ~/kafka'])('refuses the log directories %s', (paths) => {
    expect(() => check({ 'log.dirs': paths })).toThrow('without quotes or ~');
  });

  it("binds the WebSockets to the inter-broker listener's host", () => {
    const { listeners } = check({
      listeners: 'inside://0.0.0.0:29092, OUTSIDE://[::1]:9092',
      'advertised.listeners': 'INSIDE://kafka-1:29092,OUTSIDE://localhost:9092',
      'listener.security.protocol.map': 'INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT',
      'inter.broker.listener.name': 'INSIDE',
    });
    expect(listeners.interBroker).toEqual({
      listenerName: 'INSIDE',
      securityProtocol: 'PLAINTEXT',
      bindHost: '0.0.0.0',
      advertisedHost: 'kafka-1',
    });
    expect(listeners.clients[1].bind).toEqual({ host: '::1', port: 9092 });
  });

  it.each([
    [{ 'num.partitons': '3' }, /Unknown setting num.partitons .* did you mean num.partitions\?/],
    [{ LOG_DIRS: '/a' }, /did you mean log.dirs\?/],
    [{ 'heap.opts': '-Xmx1G' }, /Unknown setting heap.opts is ignored$/],
    [{ 'advertised.listeners': 'PLAINTEXT://kafka:9092' }, /advertised as "kafka" but bound to localhost/],
  ])('warns of %o', (changes, warning) => {
    expect(check(changes).warnings).toEqual([expect.stringMatching(warning)]);
  });

  it.each([
    [{ 'broker.id': 'one' }, /"one" for broker.id: it must be a whole number/],
    [{ 'node.id': '2' }, /must agree/],
    [{ 'num.partitions': '0' }, /at least 1/],
    [{ 'log.segment.bytes': '9999999999' }, /at most 2147483647/],
    [{ 'auto.create.topics.enable': 'yes' }, /true or false/],
    [{ 'failover.mode': 'quick' }, /one of fast, session-timeout/],
    [{ 'zookeeper.connect': '' }, /zookeeper.connect is not set/],
    [{ 'log.dirs': ',' }, /names no directory/],
    [{ 'replica.lag.time.max.ms': '100' }, /replica.fetch.wait.max.ms \(500\) must not exceed/],
    [{ listeners: 'localhost:9092' }, /NAME:\/\/host:port/],
    [{ listeners: 'PLAINTEXT://localhost:99999' }, /NAME:\/\/host:port/],
    [{ listeners: 'PLAINTEXT://0.0.0.0:9092' }, /advertised.listeners/],
    [{ 'listener.security.protocol.map': 'PLAINTEXT:TLS' }, /asks for TLS, which is none of/],
    [{ 'security.inter.broker.protocol': 'SSL' }, /the inter-broker listener, PLAINTEXT, has PLAINTEXT/],
    [{ listeners: 'MINE://localhost:9092' }, /add MINE:PLAINTEXT/],
    [{ 'advertised.listeners': 'OTHER://a:1' }, /listeners has only PLAINTEXT/],
    [{ 'inter.broker.listener.name': 'OTHER' }, /must name an advertised listener/],
    [{ 'cluster.id': 'two words' }, /ASCII without spaces/],
    [{ 'authorizer.class.name': 'com.example.Authorizer' }, /plug-ins cannot be loaded/],
    [{ 'listener.name.PUBLIC.max.connections': '100' }, /PUBLIC.max.connections is not supported/],
    [{ 'listener.name.a.max.connections': '100', 'max.connections': '' }, /without the prefix/],
    [{ 'listener.name.a.max.connections': '60000', 'max.connections': '90000' }, /without the prefix/],
    [{ 'log.cleaner.io.max.bytes.per.second': '0' }, /above 0/],
    [{ 'compression.gzip.level': '0' }, /from 1 to 9/],
    [{ 'quota.producer.default': '1000000' }, /set a default quota/],
    [{ 'cordoned.log.dirs': '/a' }, /any directory/],
    [{ 'max.decompressed.message.bytes': '0' }, /at least 1/],
    [{ 'http.token': 'two words' }, /ASCII without spaces/],
  ])('refuses %o', (changes, reason) => {
    expect(() => check(changes)).toThrow(UserError);
    expect(() => check(changes)).toThrow(reason);
  });
});

describe('LiveConfig', () => {
  const retentionMs = (live, config = {}) => live.logConfigFor({ config }).retentionMs;
  const imageWith = (configs) => ({ brokerConfig: (entity) => configs[entity] ?? {} });

  it('prefers the topic, then this broker, then all brokers, then the file', () => {
    const { live } = check({ 'log.retention.hours': '2' });
    expect(retentionMs(live)).toBe(7_200_000);
    live.refresh(imageWith({ '<default>': { 'log.retention.ms': '30' } }));
    expect(retentionMs(live)).toBe(30);
    live.refresh(imageWith({ '<default>': { 'log.retention.ms': '30' }, 1: { 'log.retention.ms': '20' } }));
    expect(retentionMs(live)).toBe(20);
    expect(retentionMs(live, { 'retention.ms': '10' })).toBe(10);
  });

  it("applies Kafka 3's bound on timestamps to each side that has none of its own", () => {
    const { live } = check({ 'log.message.timestamp.difference.max.ms': '60000' });
    const boundsOf = (config) => {
      const { timestampBeforeMaxMs, timestampAfterMaxMs } = live.logConfigFor({ config });
      return [timestampBeforeMaxMs, timestampAfterMaxMs];
    };
    expect(boundsOf({})).toEqual([60_000, 60_000]);
    expect(boundsOf({ 'message.timestamp.after.max.ms': '5' })).toEqual([60_000, 5]);
    expect(boundsOf({ 'message.timestamp.difference.max.ms': '7' })).toEqual([7, 7]);
  });

  it('hands levels of compression and the internal segment size to a log', () => {
    const config = { 'compression.zstd.level': '19', 'internal.segment.bytes': '100' };
    expect(check({ 'compression.gzip.level': '1' }).live.logConfigFor({ config })).toMatchObject({
      compressionLevels: { gzip: 1, zstd: 19 },
      segmentBytes: 100,
    });
  });

  it('reads -1 hours as no limit', () => {
    expect(retentionMs(check({ 'log.retention.hours': '-1' }).live)).toBe(-1);
  });

  it('passes over bad values that were written straight into ZooKeeper, and deletes nothing for them', () => {
    const { live, warnings } = check({ 'log.retention.ms': '5' });
    live.refresh(imageWith({ 1: { 'log.retention.ms': 'soon', 'broker.id': '9' } }));
    expect([retentionMs(live, { 'retention.ms': 'later' }), live.get('broker.id'), warnings.length]).toEqual([
      -1, 1, 2,
    ]);
    expect(retentionMs(live, {})).toBe(-1);
  });
});

import type { Setup } from './setup.ts';

/** What docker/server.properties has, and Kafka's default. */
const USUAL_LISTENER = 'PLAINTEXT://:9092';

export function hasOwnListeners(setup: Setup): boolean {
  const isChosen = 'listeners' in setup.spelled || 'listeners' in setup.chosen;
  return isChosen || (setup.get('listeners') ?? USUAL_LISTENER) !== USUAL_LISTENER;
}

/** Kafka 3 dropped these four keys, and passes over them. Those that are left in place have no effect here either. */
export function replaceHostAndPort(setup: Setup): void {
  const [host, port] = [setup.get('host.name'), setup.get('port')];
  // In a file beside `listeners` they are leftovers. In variables they are for wurstmeister's image, which runs Kafka 2.
  const hasListeners = setup.get('listeners') !== undefined;
  const count = (...keys: string[]): boolean => !hasListeners || keys.some((key) => key in setup.spelled);
  if ((host ?? port) && count('host.name', 'port') && !hasOwnListeners(setup)) {
    const usualHost = hasListeners ? '' : 'localhost';
    setup.set({ listeners: `PLAINTEXT://${host ?? usualHost}:${port ?? 9092}` });
    setup.remove('host.name', 'port');
  }

  const keys = ['advertised.host.name', 'advertised.port'];
  const [advertisedHost, advertisedPort] = keys.map((key) => setup.get(key));
  if (!(advertisedHost ?? advertisedPort) || setup.get('advertised.listeners')) return;
  const bound = setup.get('listeners') ? setup.listeners() : [{ name: 'PLAINTEXT', port: '9092' }];
  const plaintext = bound.find(({ name }) => name === 'PLAINTEXT');
  if (!count(...keys) || !plaintext) return;
  const address = `${advertisedHost ?? host ?? ''}:${advertisedPort ?? plaintext.port}`;
  setup.set({ 'advertised.listeners': `PLAINTEXT://${address}` });
  setup.remove(...keys);
}

export function bindAdvertised(setup: Setup): void {
  const advertised = setup.spelled['advertised.listeners'];
  if (!advertised || setup.spelled.listeners) return;
  const names = setup
    .listeners('advertised.listeners')
    .map(({ name }) => name)
    .sort()
    .join();
  // Only confluent-local starts with neither key, and its ports are fixed.
  if (names === 'PLAINTEXT,PLAINTEXT_HOST' && !setup.get('zookeeper.connect') && !setup.get('process.roles'))
    setup.set({ listeners: 'PLAINTEXT://:29092,PLAINTEXT_HOST://:9092' });
  else if (names === 'PLAINTEXT' && setup.variable('ALLOW_PLAINTEXT_LISTENER'))
    setup.setDefaults({ listeners: USUAL_LISTENER });
  else setup.set({ listeners: advertised.replaceAll(/:\/\/(?:\[[^\]]*\]|[^:,]*)/g, '://0.0.0.0') });
}

/** listener.name.sasl.ssl.KEY is meant for SASL_SSL, unless a listener is called SASL. */
export function joinListenerNames(setup: Setup): void {
  // The longest first, or SASL_SSL would take what is meant for SASL_SSL_HOST.
  const prefixes = setup
    .listeners()
    .map(({ name }) => `listener.name.${name.toLowerCase()}.`)
    .sort((a, b) => b.length - a.length);
  for (const [key, text] of Object.entries(setup.spelled)) {
    if (prefixes.some((prefix) => key.startsWith(prefix))) continue;
    const meant = prefixes.find((prefix) => key.startsWith(prefix.replaceAll('_', '.')));
    if (meant === undefined) continue;
    setup.remove(key);
    setup.set({ [meant + key.slice(meant.length)]: text });
  }
}

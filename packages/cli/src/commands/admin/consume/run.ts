import { KafkaClient } from '@odradek/client';
import { deferred, nodeClock, type Timer } from '@odradek/platform';
import { exactlyOne, UsageError } from '../common/usage.ts';
import type { ConsumeOptions } from './command.ts';
import { ConsumeLoop } from './consume-loop.ts';
import { createTextFormatter, formatAsJson, type Formatter } from './formatter.ts';
import { Subscription, type SubscriptionOptions } from './subscription.ts';

/** How long a stop waits for the last commit, since the loop may be stuck in a rebalance or an outage. */
const STOP_GRACE_MS = 2000;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

export function run(client: KafkaClient, options: ConsumeOptions): Promise<void> {
  const properties = [...(options.property ?? []), ...(options.formatterProperty ?? [])];
  if (options.json && properties.length > 0)
    throw new UsageError('--json prints every field, and takes no --property');
  return consume(client, options, options.json ? formatAsJson : createTextFormatter(properties));
}

export async function consume(
  given: KafkaClient,
  options: SubscriptionOptions,
  format: Formatter,
): Promise<void> {
  exactlyOne(options, ['topic', 'include']);
  if (typeof options.offset === 'number' && options.partition === undefined)
    throw new UsageError('a numeric --offset needs --partition');
  if (options.group === '') throw new UsageError('--group cannot be empty');

  const client = new KafkaClient(given.platform, {
    ...given.options,
    isolationLevel: options.isolationLevel,
    rack: options.rack,
  });
  const subscription = new Subscription(client, options);
  const loop = new ConsumeLoop(client, subscription, format, options);
  const abandoned = deferred();
  let grace: Timer | undefined;
  const stop = (): void => {
    loop.stop();
    grace ??= nodeClock.schedule(STOP_GRACE_MS, abandoned.resolve);
  };
  for (const signal of STOP_SIGNALS) process.once(signal, stop);
  try {
    await Promise.race([loop.run(), abandoned.promise]);
  } finally {
    grace?.cancel();
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
    await subscription.close();
    client.close();
  }
}

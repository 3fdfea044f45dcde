import { Argument } from '@commander-js/extra-typings';
import { defineCommand } from '../admin/common/define.ts';
import { integer, UsageError } from '../admin/common/usage.ts';
import type { Show } from './show.ts';

const DEFAULT_PARTITIONS = 60;
const MAX_PARTITIONS = 10_000;

interface DemoFlags {
  readonly partitions: number;
  readonly secure?: true;
}

interface Demo {
  readonly summary: string;
  load(): Promise<{ play: (show: Show, flags: DemoFlags) => Promise<void> }>;
}

const DEMOS = {
  failover: {
    summary: 'kill -9 of the controller, in both failover modes',
    load: () => import('./demos/failover.ts'),
  },
  shutdown: {
    summary: 'a controlled shutdown against an uncontrolled one',
    load: () => import('./demos/shutdown.ts'),
  },
  zombie: {
    summary: 'a paused controller wakes and is fenced',
    load: () => import('./demos/zombie.ts'),
  },
  'min-isr': {
    summary: 'two of three brokers die, and writes are refused',
    load: () => import('./demos/min-isr.ts'),
  },
  join: {
    summary: 'a new broker gets the metadata cache, then partitions',
    load: () => import('./demos/join.ts'),
  },
  fetchers: {
    summary: 'the fetcher pool is resized, and a replica changes directory',
    load: () => import('./demos/fetchers.ts'),
  },
  repair: {
    summary: "a bit flips on a leader's disk, and the replica heals itself",
    load: () => import('./demos/repair.ts'),
  },
} satisfies Record<string, Demo>;

const summaries = Object.entries(DEMOS).map(([name, { summary }]) => `  ${name.padEnd(10)}${summary}`);

export const demoCommand = defineCommand(
  'demo',
  'Start a cluster, break it under load, and report what happens',
  ['', 'shutdown --partitions 300'],
)
  .addArgument(
    new Argument('[name]', 'which demo')
      .choices(Object.keys(DEMOS) as (keyof typeof DEMOS)[])
      .default('failover'),
  )
  .option(
    '--partitions <count>',
    'for shutdown: how many the topic has',
    integer(3, MAX_PARTITIONS),
    DEFAULT_PARTITIONS,
  )
  .option('--secure', 'on a cluster with TLS, SASL and an authorizer')
  .addHelpText('after', `\nDemos:\n${summaries.join('\n')}`)
  .action(async (name, flags, command) => {
    if (name !== 'shutdown' && command.getOptionValueSource('partitions') === 'cli') {
      throw new UsageError('--partitions is only for the shutdown demo');
    }
    const demo: Demo = DEMOS[name];
    const [{ perform }, { play }] = await Promise.all([import('./show.ts'), demo.load()]);
    await perform((show) => play(show, flags), flags.secure);
  });

// The hazards of a control thread that lives on whatever the main thread does.
import { expect, test } from 'vitest';
import { scenario } from '../test-support/stage.ts';

test(
  'a controller whose main thread is stuck still fails a leader over',
  scenario(async (stage, { a, b, controller }) => {
    stage.pause(controller, 'main');
    a.crash();
    expect(await stage.until(() => stage.state.leader === b.brokerId)).toBeLessThan(50);
  }),
);

test(
  'a broker whose main thread hangs gives up its registration until it answers again',
  scenario(async (stage, { a, b }) => {
    stage.pause(a, 'main');
    await stage.until(() => stage.state.leader === b.brokerId);
    await stage.cluster.sleep(2000);
    expect(stage.epochOf(a)).toBeUndefined();
  }),
);

test(
  'a pause of the whole process is not taken for a hung main thread',
  scenario(async (stage, { a }) => {
    const epoch = stage.epochOf(a);
    const resume = stage.pause(a, 'main');
    await stage.cluster.sleep(300);
    const resumeControl = stage.pause(a, 'control');
    await stage.cluster.sleep(10_000);
    resumeControl();
    await stage.cluster.sleep(300);
    resume();
    expect(stage.hasLogged(/is hung/)).toBe(false);
    await stage.until(() => (stage.epochOf(a) ?? 0) > epoch!);
  }),
);

test(
  'a broker registers only after recovery',
  scenario(async (stage, { a }) => {
    a.crash();
    await stage.until(() => !stage.epochOf(a));
    a.maxDiskLatencyMs = 500;
    const epochsDuringRecovery = new Set<number | undefined>();
    a.onDiskAccess = () => void (a.broker ?? epochsDuringRecovery.add(stage.epochOf(a)));
    a.start();
    await stage.until(() => a.broker?.isReady);
    expect([...epochsDuringRecovery]).toEqual([undefined]);
  }),
);

test(
  'the process exits when its control thread dies',
  scenario(async (stage, { a }) => {
    const exit = new Promise<Error>((resolve) => (a.onExit = resolve));
    a.threads.find(({ name }) => name === 'control')!.kill();
    expect((await exit).message).toMatch(/control thread died/);
    expect(a.isRunning).toBe(false);
  }),
);

test(
  'a broker that is stopped while it waits to register exits without an error',
  scenario(async (stage, { a }) => {
    await a.stop();
    const { onOpen } = a;
    a.onOpen = () => stage.cut(a, ['zookeeper']);
    a.start();
    await stage.until(() => stage.hasLogged(/session expired/, a));
    await a.stop();
    a.onOpen = onOpen;
    expect(stage.hasLogged(/^The process exits: /)).toBe(false);
  }),
);

test(
  'a broker starts though its first session expires',
  scenario(async (stage, { a }) => {
    await a.stop();
    stage.delay(a, 'zookeeper', 50);
    a.start();
    await stage.until(() => stage.hasLogged(/^Connected to ZooKeeper/, a));
    stage.cluster.world.zookeeper.expireSessionsOf(a.host);
    await stage.until(() => a.broker?.isReady);
    expect(stage.hasLogged(/session expired/, a)).toBe(true);
  }),
);

import type { Fault, RequestControls, Trace } from './api.ts';
import { idOf, spreadable } from './arguments.ts';
import type { Call } from './operations/index.ts';

function createFaultHandle(call: Call, id: number): Fault {
  return {
    id,
    fired: async (options) => call('waitForFault', { ...spreadable(options), id }),
    hits: async () => (await call('fault', { id })).hits,
    async release() {
      await call('releaseFault', { id });
    },
    async clear() {
      await call('clearFaults', { id });
    },
  };
}

export function createRequestControls(call: Call): RequestControls {
  return {
    async inject(options) {
      const count = spreadable(options).count === Infinity ? 'unlimited' : options.count;
      const broker = idOf<number | undefined>(options.broker);
      return createFaultHandle(call, (await call('inject', { ...options, count, broker })).id);
    },
    async injectError(injection) {
      await call('injectError', { ...spreadable(injection), broker: idOf(injection.broker) });
    },
    faults: async () => [...(await call('faults', {})).faults],
    async requests(filter = {}) {
      const input = { ...spreadable(filter), broker: idOf(filter.broker), fault: idOf(filter.fault) };
      const { requests, ...status } = await call('requests', input);
      // Not enumerable, so that a test can compare the list with a plain array.
      const hidden = Object.entries(status).map(([name, value]) => [name, { value }] as const);
      return Object.defineProperties([...requests], Object.fromEntries(hidden)) as Trace;
    },
    async configureTrace(options) {
      await call('configureTrace', options);
    },
  };
}

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Details } from './details/details.tsx';
import { messageOf, type Call } from './live/connection.ts';
import type { Perform } from './live/perform.ts';
import type { PageState } from './live/state.ts';
import { Brokers } from './panels/brokers.tsx';
import { Damage } from './panels/damage.tsx';
import { Header } from './panels/header.tsx';
import { LoadPanel } from './panels/load.tsx';
import { Summary } from './panels/summary.tsx';
import { Timeline } from './panels/timeline.tsx';
import { Button } from './widgets/button.tsx';

export function App({ state, call }: { state: PageState; call: Call }): VNode {
  const { cluster, failovers, isConnected } = state;
  const [failure, setFailure] = useState<string>();
  const perform: Perform = async (what, type, request) => {
    setFailure(undefined);
    await call(type, request).catch((error: unknown) => setFailure(`${what} failed: ${messageOf(error)}`));
  };

  return (
    <>
      <a class="skip" href="#details">
        Skip to the partitions
      </a>
      <Header state={state} />
      {failure && (
        <div class="notice bad row" role="alert">
          {failure}
          <Button onPress={() => setFailure(undefined)}>Dismiss</Button>
        </div>
      )}
      {cluster && (
        <main class={isConnected ? '' : 'stale'}>
          <Summary cluster={cluster} perform={perform} />
          <Damage damage={cluster.damage} />
          <Brokers cluster={cluster} perform={perform} />
          <div class="pair">
            <Timeline failovers={failovers} nowMs={cluster.nowMs} />
            <LoadPanel cluster={cluster} samples={state.samples} failovers={failovers} perform={perform} />
          </div>
          <Details cluster={cluster} partitions={state.partitions} call={call} />
        </main>
      )}
    </>
  );
}

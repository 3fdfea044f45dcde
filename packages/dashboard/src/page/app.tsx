import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Details } from './details/details.tsx';
import { messageOf, type Call } from './live/connection.ts';
import { IsLive } from './live/is-live.ts';
import type { Perform } from './live/perform.ts';
import type { PageState } from './live/state.ts';
import { Brokers } from './panels/brokers.tsx';
import { Clients } from './panels/clients.tsx';
import { Damage } from './panels/damage.tsx';
import { Header } from './panels/header.tsx';
import { Leaderless } from './panels/leaderless.tsx';
import { LoadPanel } from './panels/load.tsx';
import { Summary } from './panels/summary.tsx';
import { Timeline } from './panels/timeline.tsx';
import { Button } from './widgets/button.tsx';

export function App({ state, call }: { state: PageState; call: Call }): VNode {
  const { cluster, failovers, isConnected } = state;
  const [failure, setFailure] = useState<string>();
  const isLive = isConnected && !state.isSilent;
  // It told of the connection before this one.
  useEffect(() => {
    if (isConnected) setFailure(undefined);
  }, [isConnected]);
  const perform: Perform = async (what, type, request) => {
    setFailure(undefined);
    await call(type, request).catch((error: unknown) => setFailure(`${what} failed: ${messageOf(error)}`));
  };

  return (
    <IsLive.Provider value={isLive}>
      <a class="skip" href="#details">
        Skip to the partitions
      </a>
      <Header state={state} />
      {failure && (
        <div class="notice bad failure" role="alert">
          <span>{failure}</span>
          <Button onPress={() => setFailure(undefined)}>Dismiss</Button>
        </div>
      )}
      {cluster && (
        <main class={isLive ? '' : 'stale'}>
          <Summary cluster={cluster} perform={perform} />
          <Brokers cluster={cluster} perform={perform} />
          <Leaderless leaderless={cluster.leaderless} />
          <Damage damage={cluster.damage} />
          <div class="pair">
            <Timeline failovers={failovers} nowMs={cluster.nowMs} />
            <LoadPanel cluster={cluster} samples={state.samples} failovers={failovers} perform={perform} />
          </div>
          <Clients cluster={cluster} failovers={failovers} call={call} />
          <Details cluster={cluster} partitions={state.partitions} call={call} perform={perform} />
        </main>
      )}
    </IsLive.Provider>
  );
}

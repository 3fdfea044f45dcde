import type { VNode } from 'preact';
import type { ClusterView, Failover } from '../../messages.ts';
import type { ClientView, TrafficSample } from '../../trace-messages.ts';
import { showRequests } from '../details/requests.tsx';
import { formatCount } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { usePoll } from '../live/use-poll.ts';
import { useUrlState } from '../live/use-url-state.ts';
import { Answer } from '../widgets/answer.tsx';
import { Covered } from '../widgets/covered.tsx';
import { Alarm } from '../widgets/figure.tsx';
import { NeedsUp } from '../widgets/needs-up.tsx';
import { Table } from '../widgets/table.tsx';
import { Plot, TimeAxis } from './plot.tsx';

const COLUMNS = ['Client id', 'Written', 'Read', 'Requests', 'Failed', 'Last failure'];
const RECORDS = [
  { name: 'written', read: (sample: TrafficSample) => sample.written },
  { name: 'read', read: (sample: TrafficSample) => sample.read },
];
const REQUESTS = [
  { name: 'all', read: (sample: TrafficSample) => sample.requests },
  { name: 'failed', read: (sample: TrafficSample) => sample.failures },
];

interface ClientsProps {
  readonly cluster: ClusterView;
  readonly failovers: readonly Failover[];
  readonly call: Call;
}

export function Clients(props: ClientsProps): VNode {
  return (
    <section class="card stack clients" aria-label="Your clients">
      {props.cluster.faults ? (
        <Traffic {...props} />
      ) : (
        <>
          <h2>Your clients</h2>
          <NeedsUp what="what each client sends" />
        </>
      )}
    </section>
  );
}

function Traffic({ cluster: { nowMs }, failovers, call }: ClientsProps): VNode {
  const [chosenId, choose] = useUrlState('clients.plot');
  const polled = usePoll(call, 'traffic', { clientId: chosenId || undefined });
  const clients = (polled.result ?? polled.outdated)?.clients ?? [];
  const ids = new Set([chosenId, ...clients.map(({ clientId }) => clientId)]);
  ids.delete('');
  return (
    <>
      <div class="row title">
        <h2>Your clients</h2>
        {ids.size > 0 && (
          <select
            class="push"
            aria-label="Client to plot"
            value={chosenId}
            onChange={(event) => choose(event.currentTarget.value)}
          >
            <option value="">Plot all clients</option>
            {[...ids].map((id) => (
              <option key={id} value={id}>
                {id}
              </option>
            ))}
          </select>
        )}
      </div>
      <Answer polled={polled}>
        {(result) => (
          <Covered
            coverage={result.coverage}
            none={
              clients.length === 0 &&
              'No request came. Point your application at the cluster to plot it here.'
            }
          >
            <div class="pair">
              <Table label="Clients" columns={COLUMNS}>
                {clients.map((client) => (
                  <Client key={client.clientId} client={client} />
                ))}
              </Table>
              <div class="stack">
                <Plot
                  title="Records per second"
                  series={RECORDS}
                  samples={result.samples}
                  failovers={failovers}
                  nowMs={nowMs}
                />
                <Plot
                  title="Requests per second"
                  series={REQUESTS}
                  samples={result.samples}
                  failovers={failovers}
                  nowMs={nowMs}
                />
                <TimeAxis />
              </div>
            </div>
          </Covered>
        )}
      </Answer>
    </>
  );
}

function Client({ client }: { client: ClientView }): VNode {
  const { clientId, lastFailure } = client;
  return (
    <tr>
      <th scope="row">
        {clientId === '' ? (
          <i>none</i>
        ) : (
          <a href="#details" onClick={() => showRequests({ client: clientId })}>
            {clientId}
          </a>
        )}
      </th>
      <td>{formatCount(client.written)}</td>
      <td>{formatCount(client.read)}</td>
      <td>{formatCount(client.requests)}</td>
      <td>
        <Alarm count={client.failures} tone="warn" />
      </td>
      <td>
        {lastFailure && (
          <a href="#details" onClick={() => showRequests({ client: clientId, show: 'failed' })}>
            <small>{lastFailure}</small>
          </a>
        )}
      </td>
    </tr>
  );
}

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { BrokerView } from '../../messages.ts';
import type { RequestFilter, RequestView } from '../../trace-messages.ts';
import { formatCount, formatMs, formatTime, UNKNOWN } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { usePoll } from '../live/use-poll.ts';
import { setUrlState, useUrlState } from '../live/use-url-state.ts';
import { Answer } from '../widgets/answer.tsx';
import { Badge } from '../widgets/badge.tsx';
import { Button } from '../widgets/button.tsx';
import { Covered } from '../widgets/covered.tsx';
import { Table } from '../widgets/table.tsx';
import { TextBox } from '../widgets/text-box.tsx';
import { COMMON_APIS } from './fault-kinds.ts';
import { useUrlFlag } from './url-fields.ts';

const COLUMNS = ['Time', 'Client id', 'Request', 'Broker', 'Result', 'Took', 'About'];
const SHOWN: Record<RequestFilter['show'], string> = {
  work: 'Without idle polling',
  all: 'All requests',
  failed: 'Only failed',
  struck: 'Only struck by a fault',
};
const FIELDS = ['client', 'api', 'topic', 'group', 'broker', 'fault', 'show', 'own'] as const;
type Field = (typeof FIELDS)[number];

const useField = (field: Field) => useUrlState(`requests.${field}`);
const toNumber = (text: string) => (text === '' ? undefined : Number(text));

/** Opens the tab with these filters and no others. */
export function showRequests(filter: Partial<Record<Field, string>>): void {
  const fields = FIELDS.map((field) => [`requests.${field}`, filter[field] ?? ''] as const);
  setUrlState({ tab: 'Requests', ...Object.fromEntries(fields) });
}

export function Requests({ brokers, call }: { brokers: readonly BrokerView[]; call: Call }): VNode {
  const [client, setClient] = useField('client');
  const [api, setApi] = useField('api');
  const [topic, setTopic] = useField('topic');
  const [group, setGroup] = useField('group');
  const [broker, setBroker] = useField('broker');
  const [fault, setFault] = useField('fault');
  const [wanted, setShow] = useField('show');
  const [ownClients, toggleOwnClients] = useUrlFlag('requests.own');
  const [isFrozen, setFrozen] = useState(false);
  const show = Object.hasOwn(SHOWN, wanted) ? (wanted as RequestFilter['show']) : 'work';
  const filter: RequestFilter = {
    clientId: client || undefined,
    api: api.trim() || undefined,
    topic: topic.trim() || undefined,
    group: group || undefined,
    broker: toNumber(broker),
    fault: toNumber(fault),
    show,
    ownClients,
  };
  const polled = usePoll(call, 'requests', filter, isFrozen);
  return (
    <>
      <div class="row fields">
        <TextBox label="Client id" placeholder="any" value={client} onEdit={setClient} />
        <TextBox label="API" placeholder="any" suggestions={COMMON_APIS} value={api} onEdit={setApi} />
        <TextBox label="Topic" placeholder="any" value={topic} onEdit={setTopic} />
        <TextBox label="Group" placeholder="any" value={group} onEdit={setGroup} />
        <select aria-label="Broker" value={broker} onChange={(event) => setBroker(event.currentTarget.value)}>
          <option value="">Any broker</option>
          {brokers.map(({ id }) => (
            <option key={id} value={String(id)}>
              Broker {id}
            </option>
          ))}
        </select>
        <select aria-label="Show" value={show} onChange={(event) => setShow(event.currentTarget.value)}>
          {Object.entries(SHOWN).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
        {fault !== '' && (
          <Button hint="Remove this filter" onPress={() => setFault('')}>
            Struck by fault {fault} ✕
          </Button>
        )}
        <label>
          <input type="checkbox" checked={ownClients} onChange={toggleOwnClients} />
          Odradek’s own too
        </label>
        <label>
          <input type="checkbox" checked={isFrozen} onChange={() => setFrozen(!isFrozen)} />
          Hold still
        </label>
      </div>
      <Answer polled={polled}>
        {(result) => (
          <Covered
            coverage={result.coverage}
            none={result.requests.length === 0 && 'No request matches. Names must match in full.'}
          >
            <Table label="Requests" columns={COLUMNS}>
              {result.requests.map((request) => (
                <Request key={request.key} request={request} />
              ))}
            </Table>
          </Covered>
        )}
      </Answer>
    </>
  );
}

function Request({ request }: { request: RequestView }): VNode {
  const { timeMs, durationMs, failure, fault, subjects, subjectCount } = request;
  return (
    <tr>
      <td>
        {formatTime(timeMs)}.{String(Math.floor(timeMs % 1000)).padStart(3, '0')}
      </td>
      <th scope="row">{request.clientId}</th>
      <td class="unbroken">
        {request.api} <small class="muted">v{request.version}</small>
      </td>
      <td>{request.brokerId}</td>
      <td class="unbroken">
        {durationMs === null ? (
          <Badge tone="busy">Under way</Badge>
        ) : failure ? (
          <Badge tone="bad">{failure}</Badge>
        ) : (
          'OK'
        )}{' '}
        {fault && (
          <Badge tone="warn">
            Fault {fault.id}: {fault.action}
          </Badge>
        )}
      </td>
      <td class="unbroken">{durationMs === null ? UNKNOWN : formatMs(durationMs)}</td>
      <td class="prose">
        {subjects.join('; ')}
        {subjectCount > subjects.length && ` and ${formatCount(subjectCount - subjects.length)} more`}
      </td>
    </tr>
  );
}

import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { PartitionView } from '../../messages.ts';
import type { RecordsRequest } from '../../query-messages.ts';
import { formatCount } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { usePoll } from '../live/use-poll.ts';
import { setUrlState, useUrlState } from '../live/use-url-state.ts';
import { Answer } from '../widgets/answer.tsx';
import { Button } from '../widgets/button.tsx';
import { Covered } from '../widgets/covered.tsx';
import { RecordTable } from './record-table.tsx';
import { type RecordsForm, toRequest } from './records-form.ts';
import { bindToUrl, useUrlFlag } from './url-fields.ts';

export function Records({ partitions, call }: { partitions: readonly PartitionView[]; call: Call }): VNode {
  const topics = useMemo(() => [...new Set(partitions.map(({ topic }) => topic))], [partitions]);
  const [chosenTopic, setTopic] = useUrlState('records.topic');
  const [partition] = useUrlState('records.partition');
  const [from] = useUrlState('records.from');
  const [at] = useUrlState('records.at');
  const [search] = useUrlState('records.search');
  const [isHex, toggleHex] = useUrlFlag('records.hex');
  const [isFrozen, setFrozen] = useState(false);
  const topic = chosenTopic || (topics[0] ?? '');
  // The first topic shown counts as chosen, so that one created later does not take its place.
  useEffect(() => setTopic(topic), [topic]);
  if (!topic) return <p class="empty">There are no topics yet.</p>;

  const form: RecordsForm = { topic, partition, from, at, search };
  const bind = (field: keyof RecordsForm, ...dependents: (keyof RecordsForm)[]) =>
    bindToUrl(`records.${field}`, form[field], ...dependents.map((name) => `records.${name}`));
  const request = toRequest(form);
  return (
    <div class="stack records">
      <div class="row">
        <select aria-label="Topic" {...bind('topic', 'partition', 'from', 'at')}>
          {!topics.includes(topic) && <option value={topic}>{topic} (does not exist)</option>}
          {topics.map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
        <input
          class="short"
          inputMode="numeric"
          aria-label="Partition"
          placeholder="Any partition"
          {...bind('partition')}
        />
        <select aria-label="Position" {...bind('from', 'at')}>
          <option value="">Newest</option>
          <option value="start">From the start</option>
          <option value="offset">From an offset</option>
          <option value="time">From a time</option>
        </select>
        {from === 'offset' && (
          <input class="short" inputMode="numeric" aria-label="Offset" placeholder="Offset" {...bind('at')} />
        )}
        {from === 'time' && <input type="datetime-local" step={1} aria-label="Time" {...bind('at')} />}
        <input
          class="grow"
          type="search"
          aria-label="Search"
          placeholder="Search keys, values and headers"
          {...bind('search')}
        />
        <label>
          <input type="checkbox" checked={isHex} onChange={toggleHex} />
          As bytes
        </label>
        <label>
          <input type="checkbox" checked={isFrozen} onChange={() => setFrozen(!isFrozen)} />
          Hold still
        </label>
      </div>
      {typeof request === 'string' ? (
        <p class="empty" role="status">
          {request}
        </p>
      ) : (
        <Found
          key={topic}
          call={call}
          request={{ ...request, isHex }}
          isFrozen={isFrozen}
          onOpen={() => setFrozen(true)}
        />
      )}
    </div>
  );
}

interface FoundProps {
  readonly call: Call;
  readonly request: RecordsRequest;
  readonly isFrozen: boolean;
  readonly onOpen: () => void;
}

function Found({ call, request, isFrozen, onOpen }: FoundProps): VNode {
  const none = request.search ? 'No record matches.' : 'There are no records here.';
  return (
    <Answer polled={usePoll(call, 'records', request, isFrozen)}>
      {({ coverage, records, nextOffset }) => (
        <>
          <Covered coverage={coverage} none={records.length === 0 && none}>
            <RecordTable call={call} request={request} records={records} onOpen={onOpen} />
          </Covered>
          {nextOffset !== null && (
            <p>
              <Button
                onPress={() => setUrlState({ 'records.from': 'offset', 'records.at': String(nextOffset) })}
              >
                Read on from offset {formatCount(nextOffset)}
              </Button>
            </p>
          )}
        </>
      )}
    </Answer>
  );
}

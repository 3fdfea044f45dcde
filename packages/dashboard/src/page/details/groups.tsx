import type { VNode } from 'preact';
import type { GroupView } from '../../query-messages.ts';
import { formatCount } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { usePoll } from '../live/use-poll.ts';
import { useUrlState } from '../live/use-url-state.ts';
import { Answer } from '../widgets/answer.tsx';
import { Covered } from '../widgets/covered.tsx';
import { Table } from '../widgets/table.tsx';
import { formatLag } from './format.ts';
import { GroupDetail, GroupName, GroupState, openGroup, useOpenGroup } from './group-detail.tsx';
import { SlicePager } from './slice-pager.tsx';
import { bindToUrl, useUrlIndex } from './url-fields.ts';

const COLUMNS = ['Group', 'State', 'Coordinator', 'Members', 'Lag', 'Partitions', 'Type'];

export function Groups({ call }: { call: Call }): VNode {
  const groupId = useOpenGroup();
  return groupId === undefined ? <GroupList call={call} /> : <GroupDetail call={call} groupId={groupId} />;
}

function GroupList({ call }: { call: Call }): VNode {
  const [search] = useUrlState('groups.search');
  const [first, setFirst] = useUrlIndex('groups.first');
  const none = search.trim() ? 'No group matches.' : 'There are no groups.';
  return (
    <>
      <div class="row">
        <input
          type="search"
          aria-label="Find a group"
          placeholder="Find a group"
          {...bindToUrl('groups.search', search, 'groups.first')}
        />
      </div>
      <Answer polled={usePoll(call, 'groups', { search: search.trim(), first })}>
        {({ coverage, groups }) => (
          <Covered coverage={coverage} none={groups.total === 0 && none}>
            <SlicePager slice={groups} onMove={setFirst} />
            <Table label="Groups" columns={COLUMNS}>
              {groups.items.map((group) => (
                <Row key={group.groupId} group={group} />
              ))}
            </Table>
          </Covered>
        )}
      </Answer>
    </>
  );
}

function Row({ group }: { group: GroupView }): VNode {
  return (
    <tr>
      <th scope="row">
        <button type="button" class="link" onClick={() => openGroup(group.groupId)}>
          <GroupName groupId={group.groupId} />
        </button>
      </th>
      <td>
        <GroupState group={group} />
      </td>
      <td>Broker {group.coordinatorId}</td>
      <td>{formatCount(group.memberCount)}</td>
      <td>{formatLag(group.lag)}</td>
      <td>{formatCount(group.partitionCount)}</td>
      <td>{group.type}</td>
    </tr>
  );
}

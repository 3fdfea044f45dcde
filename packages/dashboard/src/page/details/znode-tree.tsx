import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { usePoll } from '../live/use-poll.ts';
import { Waiting } from '../widgets/waiting.tsx';

/** The znodes that a failover changes. */
const OPEN_AT_FIRST = new Set(['/', '/brokers', '/brokers/ids', '/controller', '/controller_epoch']);
const byName = new Intl.Collator('en', { numeric: true });

interface ZnodeProps {
  readonly call: Call;
  readonly path: string;
}

export function ZnodeTree({ call }: { call: Call }): VNode {
  return (
    <div class="znodes">
      <Znode call={call} path="/" />
    </div>
  );
}

/** Only an open znode is read. */
function Znode({ call, path }: ZnodeProps): VNode {
  const [isOpen, setOpen] = useState(OPEN_AT_FIRST.has(path));
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code>{path}</code>
      </summary>
      {isOpen && <Contents call={call} path={path} />}
    </details>
  );
}

function Contents({ call, path }: ZnodeProps): VNode {
  const { result, problem } = usePoll(call, 'znode', { path });
  if (result === undefined) return <Waiting problem={problem} />;
  if (result === null) return <p class="muted">It no longer exists.</p>;
  const { data, version, ephemeralOwner, children, childCount } = result;
  const prefix = path === '/' ? path : `${path}/`;
  return (
    <div>
      {(data !== '' || childCount === 0) && (
        <p class="row">
          {data && <code class="data">{data}</code>}
          <small class="muted">
            {data ? '' : 'empty, '}version {version}
            {ephemeralOwner && `, ephemeral, of session ${ephemeralOwner}`}
          </small>
        </p>
      )}
      {children
        .toSorted((a, b) => byName.compare(a, b))
        .map((name) => (
          <Znode key={name} call={call} path={prefix + name} />
        ))}
      {childCount > children.length && (
        <p class="muted">and {formatCount(childCount - children.length)} more</p>
      )}
    </div>
  );
}

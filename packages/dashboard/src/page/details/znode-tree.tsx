import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ZnodeView } from '../../query-messages.ts';
import { formatCount } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { usePoll } from '../live/use-poll.ts';
import { useUrlState } from '../live/use-url-state.ts';
import { Answer } from '../widgets/answer.tsx';
import { Button } from '../widgets/button.tsx';
import { Covered } from '../widgets/covered.tsx';
import { Bytes } from './bytes.tsx';
import { bindToUrl } from './url-fields.ts';

/** The znodes that a failover changes. */
const OPEN_AT_FIRST = new Set(['/brokers', '/brokers/ids', '/controller', '/controller_epoch']);

interface ZnodeProps {
  readonly call: Call;
  readonly path: string;
}

export function ZnodeTree({ call }: { call: Call }): VNode {
  const [typed] = useUrlState('znode');
  const path = `/${typed.trim().replace(/^\/|\/$/g, '')}`;
  const { polled, showWhole } = useZnode(call, path);
  return (
    <>
      <div class="row">
        <input
          class="grow"
          type="search"
          aria-label="Path"
          placeholder="A path, such as /brokers/topics"
          {...bindToUrl('znode', typed)}
        />
      </div>
      <Answer polled={polled}>
        {({ coverage, znode }) => (
          <Covered coverage={coverage} none={!znode && 'There is no such znode.'}>
            <div class="znodes">{znode && <Contents call={call} znode={znode} showWhole={showWhole} />}</div>
          </Covered>
        )}
      </Answer>
    </>
  );
}

/** `showWhole` is undefined once it has been used. */
function useZnode(call: Call, path: string) {
  const [wholePath, setWholePath] = useState<string>();
  const isWhole = wholePath === path;
  return {
    polled: usePoll(call, 'znode', { path, isWhole }),
    showWhole: isWhole ? undefined : () => setWholePath(path),
  };
}

/** Only an open znode is read. */
function Znode({ call, path }: ZnodeProps): VNode {
  const [isOpen, setOpen] = useState(OPEN_AT_FIRST.has(path));
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code>{path}</code>
      </summary>
      {isOpen && <OpenZnode call={call} path={path} />}
    </details>
  );
}

function OpenZnode({ call, path }: ZnodeProps): VNode {
  const { polled, showWhole } = useZnode(call, path);
  return (
    <Answer polled={polled}>
      {({ znode }) =>
        znode ? (
          <Contents call={call} znode={znode} showWhole={showWhole} />
        ) : (
          <p class="muted">It no longer exists.</p>
        )
      }
    </Answer>
  );
}

interface ContentsProps {
  readonly call: Call;
  readonly znode: ZnodeView;
  readonly showWhole: (() => void) | undefined;
}

function Contents({ call, znode, showWhole }: ContentsProps): VNode {
  const { path, data, version, ephemeralOwner, children } = znode;
  if (version === null)
    return <p class="muted">Withheld: ZooKeeper does not let the dashboard read it or its children.</p>;
  const prefix = path === '/' ? path : `${path}/`;
  return (
    <div>
      {(data?.sizeBytes !== 0 || children.total === 0) && (
        <p class="row">
          <span class="data">
            {data ? <Bytes bytes={data} isWhole={!showWhole} /> : <i class="muted">withheld: a secret</i>}
          </span>
          <small class="muted">
            version {version}
            {ephemeralOwner && `, ephemeral, of session ${ephemeralOwner}`}
          </small>
          {showWhole && data && (data.isHex || data.shownBytes < data.sizeBytes) && (
            <Button label={`Show all of ${path}`} onPress={showWhole}>
              Show all
            </Button>
          )}
        </p>
      )}
      {children.names.map((name) => (
        <Znode key={prefix + name} call={call} path={prefix + name} />
      ))}
      {children.total > children.names.length && (
        <p class="muted">
          and {formatCount(children.total - children.names.length)} more. To see one, type its path above.
        </p>
      )}
    </div>
  );
}

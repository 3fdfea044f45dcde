import type { VNode } from 'preact';
import { conditionOfBroker } from '@odradek/observer';
import type { BrokerView, ClusterView, LinkView } from '../../messages.ts';
import { capitalize, formatCount, plural, UNKNOWN } from '../format.ts';
import type { Perform } from '../live/perform.ts';
import { Badge } from '../widgets/badge.tsx';
import { Figure } from '../widgets/figure.tsx';
import { BrokerActions, RECONNECT_FIRST } from './broker-actions.tsx';

/** More links than these scroll. */
const MAX_LINK_LINES = 4;

interface BrokersProps {
  readonly cluster: ClusterView;
  readonly perform: Perform;
}

export function Brokers({ cluster, perform }: BrokersProps): VNode {
  const linkLines = Math.min(Math.max(cluster.brokers.length - 1, 2), MAX_LINK_LINES);
  return (
    <section class="brokers" aria-label="Brokers" style={{ '--link-lines': linkLines }}>
      {cluster.brokers.length === 0 && <p class="empty">No broker has registered in this ZooKeeper.</p>}
      {cluster.brokers.map((broker) => (
        <BrokerCard key={broker.id} broker={broker} cluster={cluster} perform={perform} />
      ))}
    </section>
  );
}

function BrokerCard({ broker, cluster, perform }: BrokersProps & { broker: BrokerView }): VNode {
  const { id } = broker;
  const condition = conditionOfBroker(broker);
  const tone = condition === 'running' ? 'good' : condition === 'down' ? 'bad' : 'warn';
  const isAnswering = broker.status !== 'down' && broker.status !== 'silent';
  const isController = id === cluster.controllerId;
  return (
    <article
      class={`card stack broker ${tone} ${isController ? 'controller' : ''}`}
      aria-label={`Broker ${id}`}
    >
      <div>
        <div class="row title">
          <h2>Broker {id}</h2>
          {isController && <Badge tone="accent">Controller</Badge>}
          <span class="push">
            <Badge tone={tone}>{capitalize(condition)}</Badge>
          </span>
        </div>
        <small class="muted line">
          {[broker.address, broker.rack && `rack ${broker.rack}`, !broker.isRegistered && 'not in ZooKeeper']
            .filter(Boolean)
            .join(' · ')}
        </small>
      </div>
      <dl class="figures">
        <Figure name="Leads">{formatCount(broker.leaderCount)}</Figure>
        <Figure name="Replicas">{formatCount(broker.replicaCount)}</Figure>
        <Figure name={isAnswering ? 'Metadata cache' : 'Cache, when last seen'}>
          <Cache broker={broker} cluster={cluster} />
        </Figure>
      </dl>
      {broker.fault === 'isolated' && condition === 'down' ? (
        <p class="links">Restart is off. {RECONNECT_FIRST}</p>
      ) : (
        <Links links={cluster.links.filter(({ followerId }) => followerId === id)} />
      )}
      {cluster.faults && <BrokerActions broker={broker} perform={perform} />}
    </article>
  );
}

function Cache({ broker: { cache }, cluster }: { broker: BrokerView; cluster: ClusterView }): VNode {
  if (!cache) return <>{UNKNOWN}</>;
  const isBehind = cache.version < (cluster.metadataVersion ?? cache.version);
  const named = `controller ${cache.controllerId < 0 ? UNKNOWN : cache.controllerId}, epoch ${cache.controllerEpoch}`;
  return (
    <span class="cache line" title={named}>
      {/* A new key restarts the flash that shows a push arriving. */}
      <span key={cache.version} class="flash">
        {formatCount(cache.version)}
      </span>
      {isBehind && <Badge tone="warn">Behind</Badge>}
      <small class="muted">{named}</small>
    </span>
  );
}

function Links({ links }: { links: readonly LinkView[] }): VNode {
  return (
    <ul class="links" aria-label="Replication links">
      {links.length === 0 && <li class="muted">No replication link observed</li>}
      {links.map(({ leaderId, partitionCount, maxLag }) => (
        <li key={leaderId}>
          <span>← Follows broker {leaderId}</span>
          <span class="muted">{plural(partitionCount, 'partition')}</span>
          <span>lag {formatCount(maxLag)}</span>
        </li>
      ))}
    </ul>
  );
}
